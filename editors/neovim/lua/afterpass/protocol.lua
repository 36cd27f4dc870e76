-- The daemon's messages, as docs/protocol.md describes them. Every enum may gain values.

---@class afterpass.Sidebar
---@field name string
---@field session? string
---@field status afterpass.Status
---@field sections afterpass.Section[]
---@field actions afterpass.Action[]
---@field changed string[] URIs
---@field uncovered { uri: string, lines: integer[] }[]
---@field notice? afterpass.Notice

---@class afterpass.Status
---@field text string
---@field tooltip string
---@field tone string

---@class afterpass.Section
---@field kind string
---@field title string
---@field items afterpass.Item[]

---@class afterpass.Item
---@field id string
---@field label string
---@field description? string
---@field tooltip? string
---@field icon? string
---@field place? afterpass.Place
---@field actions afterpass.Action[]
---@field children afterpass.Item[]
---@field expanded boolean

---@class afterpass.Place
---@field uri string
---@field line integer From 1

---@class afterpass.Notice
---@field id string
---@field text string
---@field isWarning boolean
---@field actions afterpass.Action[]

---@class afterpass.Action
---@field kind string
---@field title string
---@field token string
---@field input? afterpass.Input
---@field confirmation? string
---@field saves boolean

---@class afterpass.Input
---@field kind string
---@field prompt string
---@field options string[]

---@class afterpass.FileVersions
---@field file string
---@field before? string
---@field after? string

---@class afterpass.Fault
---@field cause string
---@field remedy? string

local M = { VERSION = 1 }

--- Neovim 0.10 drops JSON's nulls, and later versions keep them as the truthy `vim.NIL`.
---@param value any
---@return any
function M.without_nulls(value)
  if value == vim.NIL then
    return nil
  end
  return type(value) == "table" and vim.tbl_map(M.without_nulls, value) or value
end

---@param failure lsp.ResponseError
---@return afterpass.Fault
function M.fault(failure)
  local data = type(failure.data) == "table" and M.without_nulls(failure.data) or {}
  return { cause = data.cause or failure.message, remedy = data.remedy }
end

---@param holder { actions: afterpass.Action[] }
---@param kind string
---@return afterpass.Action?
function M.action(holder, kind)
  return vim.iter(holder.actions):find(function(action)
    return action.kind == kind
  end)
end

--- All of a section's items, each before its children.
---@param sidebar afterpass.Sidebar
---@param kind string
---@return afterpass.Item[]
function M.items(sidebar, kind)
  local all = {}
  ---@param items afterpass.Item[]
  local function collect(items)
    for _, item in ipairs(items) do
      table.insert(all, item)
      collect(item.children)
    end
  end
  for _, section in ipairs(sidebar.sections) do
    if section.kind == kind then
      collect(section.items)
    end
  end
  return all
end

return M
