-- Lays a sidebar out as lines. It touches no buffer.

local message = require("afterpass.message")

local M = {}

---@class afterpass.Row
---@field id string
---@field chunks { [1]: string, [2]: string? }[] Texts, with their highlight groups
---@field item? afterpass.Item
---@field is_open? boolean Nil if nothing is below it
---@field parent? afterpass.Row

local ICONS = {
  error = { "✗ ", "AfterpassError" },
  warning = { "! ", "AfterpassWarning" },
  info = { "i ", "AfterpassInfo" },
  passed = { "✓ ", "AfterpassPassed" },
  running = { "● ", "AfterpassInfo" },
  question = { "? ", "AfterpassWarning" },
  command = { "$ ", "AfterpassInfo" },
  excluded = { "- ", "AfterpassDescription" },
}
local LABEL_GROUPS = {
  button = "AfterpassButton",
  file = "AfterpassPath",
  folder = "AfterpassPath",
  selection = "AfterpassPath",
  excluded = "AfterpassDescription",
}

---@param is_open? boolean
---@return string
local function marker(is_open)
  return is_open == nil and "  " or is_open and "▾ " or "▸ "
end

---@param item afterpass.Item
---@param depth integer
---@param is_open? boolean
---@return table[]
local function chunks_of(item, depth, is_open)
  local label = message.one_line(item.label)
  local chunks = { { ("  "):rep(depth) .. marker(is_open), "AfterpassFold" }, ICONS[item.icon] }
  table.insert(
    chunks,
    { item.icon == "button" and "[" .. label .. "]" or label, LABEL_GROUPS[item.icon] }
  )
  if item.description then
    table.insert(chunks, { "  " .. message.one_line(item.description), "AfterpassDescription" })
  end
  return chunks
end

---@param sidebar afterpass.Sidebar
---@param folds table<string, boolean> What the user has opened or closed, by id
---@return afterpass.Row[]
function M.of_sidebar(sidebar, folds)
  local rows = {}

  ---@param items afterpass.Item[]
  ---@param depth integer
  ---@param parent afterpass.Row
  local function add(items, depth, parent)
    for _, item in ipairs(parent.is_open and items or {}) do
      local row = { id = item.id, item = item, parent = parent }
      if #item.children > 0 then
        row.is_open = folds[item.id] == true or (folds[item.id] == nil and item.expanded)
      end
      row.chunks = chunks_of(item, depth, row.is_open)
      table.insert(rows, row)
      add(item.children, depth + 1, row)
    end
  end

  for index, section in ipairs(sidebar.sections) do
    if index > 1 then
      table.insert(rows, { id = "before " .. section.kind, chunks = {} })
    end
    local is_open = folds[section.kind] ~= false
    local title = { message.one_line(section.title), "AfterpassSection" }
    local row = {
      id = section.kind,
      is_open = is_open,
      chunks = { { marker(is_open), "AfterpassFold" }, title },
    }
    table.insert(rows, row)
    add(section.items, 0, row)
  end
  return rows
end

--- What stands in for a sidebar that has not come.
---@param fault? afterpass.Fault
---@return afterpass.Row[]
function M.of_absence(fault)
  if not fault then
    return { { id = "starting", chunks = { { "  " }, ICONS.running, { "Starting" } } } }
  end
  local cause = message.one_line(fault.cause):gsub("^%l+ ", function(word)
    return word:sub(1, 1):upper() .. word:sub(2)
  end)
  return {
    { id = "cause", chunks = { { "  " }, ICONS.error, { cause } } },
    { id = "before remedy", chunks = {} },
    { id = "remedy", chunks = { { "    " .. message.one_line(fault.remedy or "") } } },
  }
end

--- The line for a cursor that was on `line` of `old`. If its row has gone, it goes up to one that
--- stayed, and never onto a button: an Enter meant for "Cancel" must not approve a patch.
---@param old afterpass.Row[]
---@param new afterpass.Row[]
---@param line integer
---@return integer
function M.follow(old, new, line)
  local lines = {}
  for index, row in ipairs(new) do
    lines[row.id] = index
  end
  for index = math.min(line, #old), 1, -1 do
    local row = old[index]
    if lines[row.id] and (index == line or not (row.item and row.item.icon == "button")) then
      return lines[row.id]
    end
  end
  return 1
end

return M
