-- What the user gave to `setup()`. Nothing here is read from a project.

---@class afterpass.Options
---@field binary? string A name on the PATH, or an absolute path
---@field autostart? boolean|fun(root: string): boolean Whether opening a file starts Afterpass
---@field trusted? boolean|fun(root: string): boolean Whether a session may run the project's code
---@field debounce_ms? integer The pause in typing after which the buffers are checked
---@field session? afterpass.SessionOptions
---@field sidebar? { side?: "left"|"right", width?: integer }
---@field uncovered_sign? string|false

---@class afterpass.SessionOptions
---@field attempts? integer
---@field tokens? integer
---@field cost_usd? number
---@field seconds? number
---@field runs? string[]
---@field no_model? boolean

local DEFAULTS = {
  binary = "afterpass",
  autostart = true,
  trusted = true,
  session = {},
  sidebar = { side = "right", width = 48 },
  uncovered_sign = "▌",
}

---@alias afterpass.Rule fun(value: any): string? Says what a wrong value should have been

---@param expected string
---@param accepts fun(value: any): boolean
---@return afterpass.Rule
local function rule(expected, accepts)
  return function(value)
    return not accepts(value) and expected or nil
  end
end

---@param value any
---@return boolean
local function is_text(value)
  return type(value) == "string" and value ~= ""
end

---@param least integer
---@return afterpass.Rule
local function whole_from(least)
  return rule(("a whole number from %d"):format(least), function(value)
    return type(value) == "number" and value >= least and value % 1 == 0
  end)
end

local amount = rule("a number from 0", function(value)
  return type(value) == "number" and value >= 0 and value < math.huge
end)

local per_worktree = rule("a boolean or a function", function(value)
  return type(value) == "boolean" or vim.is_callable(value)
end)

local RULES = {
  binary = rule("a name or a path", is_text),
  autostart = per_worktree,
  trusted = per_worktree,
  debounce_ms = whole_from(0),
  session = {
    attempts = whole_from(0),
    tokens = whole_from(0),
    cost_usd = amount,
    seconds = amount,
    runs = rule("a list of names", function(value)
      return vim.islist(value) and vim.iter(value):all(is_text)
    end),
    no_model = rule("a boolean", function(value)
      return type(value) == "boolean"
    end),
  },
  sidebar = {
    side = rule('"left" or "right"', function(value)
      return value == "left" or value == "right"
    end),
    width = whole_from(1),
  },
  uncovered_sign = rule("false, or text of one or two cells", function(value)
    return value == false or (is_text(value) and vim.fn.strdisplaywidth(value) <= 2)
  end),
}

---@param value any
---@param rules table|afterpass.Rule|nil
---@param name? string
---@return string?
local function mistake(value, rules, name)
  if not rules then
    return ("there is no option `%s`"):format(name)
  elseif type(rules) == "function" then
    local expected = rules(value)
    return expected and ("`%s` must be %s"):format(name, expected)
  elseif type(value) ~= "table" then
    return ("`%s` must be a table"):format(name or "options")
  end
  for key, inner in pairs(value) do
    local found = mistake(inner, rules[key], (name and name .. "." or "") .. tostring(key))
    if found then
      return found
    end
  end
end

local M = {
  options = DEFAULTS, ---@type afterpass.Options
  is_set = false,
  --- Nothing starts while it is set: a mistyped limit must not become no limit.
  fault = nil, ---@type afterpass.Fault?
}

---@param options? afterpass.Options
function M.set(options)
  local cause = mistake(options or {}, RULES)
  M.is_set = true
  M.fault = cause and { cause = cause, remedy = "Correct setup(); see :help afterpass-options." }
  M.options = vim.tbl_deep_extend("force", DEFAULTS, not cause and options or {})
end

---@param name "autostart"|"trusted"
---@param root string
---@return boolean
function M.holds_for(name, root)
  local option = M.options[name]
  if type(option) == "boolean" then
    return option
  end
  return option ~= nil and option(root) and true or false
end

--- The protocol's `SessionSettings`, without what is unset.
---@param task? string
---@return table
function M.session_settings(task)
  local session = M.options.session or {}
  local budget = {
    attempts = session.attempts,
    tokens = session.tokens,
    costUsd = session.cost_usd,
    seconds = session.seconds,
  }
  local settings = {
    budget = next(budget) and budget,
    runs = session.runs,
    noModel = session.no_model,
    task = task,
  }
  return next(settings) and settings or vim.empty_dict()
end

return M
