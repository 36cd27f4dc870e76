-- Marks the changed lines that no test ran.

local buffers = require("afterpass.buffers")
local config = require("afterpass.config")

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("afterpass.uncovered")
--- Below a diagnostic's sign, and above those of git plugins, which mark the same lines.
local PRIORITY = 9

---@param buffer integer
---@param lines integer[]
---@param sign string
local function mark(buffer, lines, sign)
  local count = vim.api.nvim_buf_line_count(buffer)
  for _, line in ipairs(lines) do
    if line <= count then
      local options =
        { sign_text = sign, sign_hl_group = "AfterpassUncovered", priority = PRIORITY }
      vim.api.nvim_buf_set_extmark(buffer, NAMESPACE, line - 1, 0, options)
    end
  end
end

---@param connection afterpass.Connection
function M.place(connection)
  for _, buffer in ipairs(buffers.within(connection.root)) do
    vim.api.nvim_buf_clear_namespace(buffer, NAMESPACE, 0, -1)
  end
  local sign, files =
    config.options.uncovered_sign, connection.sidebar and connection.sidebar.uncovered
  if not sign or not files or #files == 0 then
    return
  end
  local find = buffers.finder()
  for _, file in ipairs(files) do
    local buffer = find(file.uri)
    if buffer and vim.api.nvim_buf_is_loaded(buffer) then
      mark(buffer, file.lines, sign)
    end
  end
end

return M
