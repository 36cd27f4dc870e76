-- The words after `:Afterpass`, and the daemon's actions that they stand for.

---@class afterpass.Subcommand
---@field kind? string The action's. Without one, the subcommand is the plugin's own
---@field section? string Where the items are that have the action, if it is an item's
---@field takes? "text"|"paths"|"task"
---@field has_range? boolean

local M = {}

---@type table<string, afterpass.Subcommand>
M.ALL = {
  open = {},
  toggle = {},
  actions = {},
  quickfix = {},
  restart = {},
  clean = { kind = "start", takes = "task", has_range = true },
  cancel = { kind = "cancel" },
  resume = { kind = "resume" },
  answer = { kind = "answer", takes = "text" },
  allow = { kind = "allow" },
  deny = { kind = "deny" },
  diff = { kind = "diff" },
  approve = { kind = "approve" },
  reject = { kind = "reject" },
  undo = { kind = "undo" },
  add = { kind = "add-to-scope", takes = "paths", has_range = true },
  remove = { kind = "remove-from-scope", section = "scope" },
  fix = { kind = "fix", section = "findings" },
  dismiss = { kind = "dismiss", section = "findings", takes = "text" },
  confirm = { kind = "confirm", section = "findings" },
}

---@param action afterpass.Action
---@return string?
function M.name_of(action)
  for name, subcommand in pairs(M.ALL) do
    if subcommand.kind == action.kind then
      return name
    end
  end
end

return M
