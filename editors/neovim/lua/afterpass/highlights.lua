-- The highlight groups. Each is only a default, which a colour scheme or the user may replace.

local M = {}

local LINKS = {
  AfterpassSection = "Title",
  AfterpassDescription = "Comment",
  AfterpassFold = "Comment",
  AfterpassButton = "Function",
  AfterpassKey = "Special",
  AfterpassError = "DiagnosticError",
  AfterpassWarning = "DiagnosticWarn",
  AfterpassInfo = "DiagnosticInfo",
  AfterpassPassed = "DiagnosticOk",
  AfterpassPath = "Directory",
  AfterpassUncovered = "DiagnosticSignWarn",
  AfterpassStatusRunning = "DiagnosticInfo",
  AfterpassStatusNearLimit = "DiagnosticWarn",
  AfterpassStatusNeedsYou = "DiagnosticOk",
  AfterpassStatusOffline = "DiagnosticError",
}

function M.define()
  for group, link in pairs(LINKS) do
    vim.api.nvim_set_hl(0, group, { link = link, default = true })
  end
end

return M
