-- The findings as a quickfix list, which follows them for as long as Neovim keeps it.

local message = require("afterpass.message")
local protocol = require("afterpass.protocol")

local M = {}

local TYPES = { error = "E", warning = "W", info = "I" }

---@type table<afterpass.Connection, { id: integer, entries: table[] }>
local lists = {}

---@param sidebar afterpass.Sidebar
---@return table[]
local function entries_of(sidebar)
  local entries = {}
  for _, item in ipairs(protocol.items(sidebar, "findings")) do
    if item.place then
      local file, line = vim.uri_to_fname(item.place.uri), item.place.line
      table.insert(
        entries,
        { filename = file, lnum = line, text = item.label, type = TYPES[item.icon] }
      )
    end
  end
  return entries
end

---@param connection afterpass.Connection
function M.open(connection)
  local sidebar = assert(connection.sidebar)
  local entries, known = entries_of(sidebar), lists[connection]
  local is_current = known and vim.fn.getqflist({ id = 0 }).id == known.id
  vim.fn.setqflist(
    {},
    is_current and "r" or " ",
    { title = "Afterpass: " .. sidebar.name, items = entries }
  )
  lists[connection] = { id = vim.fn.getqflist({ id = 0 }).id, entries = entries }
  if #entries == 0 then
    message.show(sidebar.status.text)
  end
  -- Also while it is empty, since the first check may still be running.
  vim.cmd("botright copen")
end

---@param connection afterpass.Connection
function M.refresh(connection)
  local list = lists[connection]
  if not list or not connection.sidebar then
    return
  end
  local entries, held = entries_of(connection.sidebar), vim.fn.getqflist({ id = list.id, idx = 0 })
  if held.id == 0 then
    lists[connection] = nil
  elseif not vim.deep_equal(entries, list.entries) then
    list.entries = entries
    local index = math.max(math.min(held.idx, #entries), 1)
    vim.fn.setqflist({}, "r", { id = list.id, items = entries, idx = index })
  end
end

return M
