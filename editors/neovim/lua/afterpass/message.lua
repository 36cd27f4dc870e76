-- All that the plugin says goes through `vim.notify`.

local M = {}

local PREFIX = "Afterpass: "

--- What is about to be shown. One event can meet the same fault on two ways.
---@type table<string, true>
local pending = {}

--- Control characters would break a line, or reach the terminal.
---@param text string
---@return string
function M.one_line(text)
  return (text:gsub("[%z\1-\31\127]", " "))
end

---@param text string
---@param level? integer
function M.show(text, level)
  text = vim.startswith(text, PREFIX) and text or PREFIX .. text
  if pending[text] then
    return
  end
  pending[text] = true
  -- Within a command or an autocommand, an error message would abort it.
  vim.schedule(function()
    pending[text] = nil
    vim.notify(M.one_line(text), level or vim.log.levels.INFO, { title = "Afterpass" })
  end)
end

--- Cuts `text` so that it and `hint` fit one line. More would stop the user with "Press ENTER".
---@param text string
---@param hint string
---@param level integer
function M.in_passing(text, hint, level)
  local room = math.max(vim.v.echospace - #PREFIX - #hint - 1, 20)
  if vim.fn.strdisplaywidth(text) > room then
    text = vim.fn.matchstr(text, ([[^.*\%%<%dv]]):format(room + 1)) .. "…"
  end
  M.show(text .. hint, level)
end

---@param fault afterpass.Fault
---@return string
function M.describe(fault)
  return vim.trim(("%s. %s"):format(fault.cause:gsub("%.$", ""), fault.remedy or ""))
end

---@param fault afterpass.Fault
function M.fault(fault)
  M.show(M.describe(fault), vim.log.levels.ERROR)
end

return M
