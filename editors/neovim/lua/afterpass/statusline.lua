-- Text in the format of 'statusline' and 'winbar'.

local message = require("afterpass.message")

local M = {}

local GROUPS = {
  running = "AfterpassStatusRunning",
  ["near-limit"] = "AfterpassStatusNearLimit",
  ["needs-you"] = "AfterpassStatusNeedsYou",
  offline = "AfterpassStatusOffline",
}

--- Without it, a `%{` in a file's name would be run as an expression.
---@param text string
---@return string
function M.escape(text)
  return (message.one_line(text):gsub("%%", "%%%%"))
end

---@param status? afterpass.Status
---@return string
function M.format(status)
  if not status then
    return ""
  end
  local text, group = "Afterpass: " .. M.escape(status.text), GROUPS[status.tone]
  text = group and ("%%#%s#%s%%*"):format(group, text) or text
  return ("%%@v:lua.require'afterpass.statusline'.click@%s%%X"):format(text)
end

function M.click()
  local window = vim.fn.getmousepos().winid
  vim.schedule(function()
    -- Each window's status line shows its own worktree.
    if window ~= 0 and vim.api.nvim_win_is_valid(window) then
      vim.api.nvim_set_current_win(window)
    end
    vim.cmd.Afterpass("open")
  end)
end

return M
