local config = require("afterpass.config")
local message = require("afterpass.message")
local worktrees = require("afterpass.worktrees")

local M = {}

--- May be called again. The binary, trust and the debounce then hold from the next connection on.
---@param options? afterpass.Options
function M.setup(options)
  if vim.fn.has("nvim-0.10") == 0 then
    return
  end
  config.set(options)
  if config.fault then
    message.fault(config.fault)
  end
  require("afterpass.highlights").define()
  require("afterpass.events").listen()
  worktrees.attach_all()
end

---@private
function M.ensure_setup()
  if not config.is_set then
    M.setup()
  end
end

--- The current worktree's status as plain text, or nil where Afterpass has not started.
---@return afterpass.Status?
function M.status()
  -- Only a `%!` expression is evaluated outside the window that it is for.
  local window = vim.g.statusline_winid or 0
  local connection = worktrees.connection_for(vim.api.nvim_win_get_buf(window))
  return connection and connection:status()
end

--- The same in the format of 'statusline', with a colour and a click handler.
---@return string
function M.statusline()
  return require("afterpass.statusline").format(M.status())
end

return M
