-- Buffers and windows that only show text.

local api = vim.api

local M = {}

--- Its text may come from the repository, so no modeline in it counts.
---@param name? string
---@param root? string The worktree that commands in it are about
---@return integer
function M.buffer(name, root)
  local buffer = api.nvim_create_buf(false, true)
  vim.bo[buffer].modeline, vim.bo[buffer].modifiable = false, false
  vim.bo[buffer].undolevels, vim.bo[buffer].bufhidden = -1, "wipe"
  vim.b[buffer].afterpass_root = root
  if name then
    name = "afterpass://" .. name
    -- A restored Vim session brings an empty buffer of the same name.
    for _, other in ipairs(api.nvim_list_bufs()) do
      if api.nvim_buf_get_name(other) == name and not vim.bo[other].modified then
        api.nvim_buf_delete(other, {})
      end
    end
    pcall(api.nvim_buf_set_name, buffer, name)
  end
  return buffer
end

---@param buffer integer
---@param lines string[]
function M.fill(buffer, lines)
  vim.bo[buffer].modifiable = true
  api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
end

--- As `:setlocal`, so that a file in a split of this window has the user's own options.
---@param window integer
---@param options table<string, any>
function M.set_local(window, options)
  for name, value in pairs(options) do
    api.nvim_set_option_value(name, value, { win = window, scope = "local" })
  end
end

---@param buffer integer
---@param key string
---@param description string
---@param react fun()
function M.map(buffer, key, description, react)
  vim.keymap.set("n", key, react, { buffer = buffer, nowait = true, desc = description })
end

--- Shows plain text at the cursor until that moves. A second call with the same `id` enters it.
---@param id string
---@param lines string[]
---@return integer buffer
function M.popup(id, lines)
  local width = math.min(76, vim.o.columns - 4)
  local options = { border = "rounded", focus_id = id, max_width = width, wrap_at = width }
  local buffer, window = vim.lsp.util.open_floating_preview(lines, "", options)
  vim.bo[buffer].modeline = false
  M.set_local(window, { linebreak = true })
  if api.nvim_win_text_height(window, {}).all > api.nvim_win_get_height(window) then
    api.nvim_win_set_height(window, api.nvim_win_text_height(window, {}).all)
  end
  return buffer
end

return M
