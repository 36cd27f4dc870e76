-- `:Afterpass` and its subcommands.

local buffers = require("afterpass.buffers")
local message = require("afterpass.message")
local perform = require("afterpass.perform")
local prompt = require("afterpass.prompt")
local protocol = require("afterpass.protocol")
local quickfix = require("afterpass.quickfix")
local sidebar = require("afterpass.sidebar")
local subcommands = require("afterpass.subcommands")
local worktrees = require("afterpass.worktrees")

local M = {}

---@class afterpass.Call
---@field connection afterpass.Connection
---@field name string
---@field subcommand afterpass.Subcommand
---@field given afterpass.Given
---@field buffer integer
---@field first integer The range's first line, or the cursor's
---@field last integer

---@param call afterpass.Call
local function not_offered(call)
  local cause = ("`%s` is not on offer now"):format(call.name)
  message.fault({ cause = cause, remedy = "The sidebar (:Afterpass) shows what is." })
end

--- A range is acted on through the code actions for its lines.
---@param call afterpass.Call
local function on_lines(call)
  if not vim.api.nvim_buf_is_valid(call.buffer) or not buffers.root_of(call.buffer) then
    local cause = "these lines are in no file of the worktree"
    return message.fault({ cause = cause, remedy = "Select lines in one." })
  end
  call.connection:request("textDocument/codeAction", {
    textDocument = { uri = vim.uri_from_bufnr(call.buffer) },
    range = {
      start = { line = call.first - 1, character = 0 },
      ["end"] = { line = call.last, character = 0 },
    },
    context = { diagnostics = {}, only = { "refactor.rewrite.afterpass" } },
  }, function(fault, offers)
    if fault then
      return message.fault(fault)
    end
    for _, offer in ipairs(protocol.without_nulls(offers) or {}) do
      local action = vim.tbl_get(offer, "command", "arguments", 1)
      if action and action.kind == call.subcommand.kind then
        return perform(call.connection, action, call.given)
      end
    end
    not_offered(call)
  end)
end

--- Takes the finding on the cursor's line, and otherwise asks which item is meant.
---@param call afterpass.Call
---@param view afterpass.Sidebar
local function on_item(call, view)
  local kind, section = assert(call.subcommand.kind), assert(call.subcommand.section)
  local items = vim.tbl_filter(function(item)
    return protocol.action(item, kind) ~= nil
  end, protocol.items(view, section))
  local find = buffers.finder()
  local here = vim.tbl_filter(function(item)
    local place = section == "findings" and item.place
    return place and place.line == call.first and find(place.uri) == call.buffer or false
  end, items)

  ---@param item afterpass.Item
  local function take(item)
    perform(call.connection, assert(protocol.action(item, kind)), call.given)
  end
  if #items == 0 then
    not_offered(call)
  elseif #here == 1 then
    take(here[1])
  else
    local title = assert(protocol.action(items[1], kind)).title
    prompt.choose(title, #here > 0 and here or items, function(item)
      return item.label .. (item.description and "  " .. item.description or "")
    end, take)
  end
end

---@param call afterpass.Call
---@param view afterpass.Sidebar
local function on_worktree(call, view)
  local action = protocol.action(view, assert(call.subcommand.kind))
  if action then
    perform(call.connection, action, call.given)
  else
    not_offered(call)
  end
end

--- The subcommands that take no action of the daemon's.
---@type table<string, fun(connection: afterpass.Connection)>
local OWN = {
  open = sidebar.open,
  toggle = sidebar.toggle,
  restart = function(connection)
    connection:restart()
    -- A file may have been opened before its repository was made.
    worktrees.attach_all()
  end,
  quickfix = function(connection)
    connection:with_sidebar(function()
      quickfix.open(connection)
    end)
  end,
  actions = function(connection)
    connection:with_sidebar(function(view)
      prompt.choose_action("Afterpass", view.actions, function(action)
        perform(connection, action)
      end)
    end)
  end,
}

---@param takes? string
---@param command vim.api.keyset.create_user_command.command_args
---@return afterpass.Given
local function given_by(takes, command)
  if not takes or #command.fargs < 2 then
    return {}
  elseif takes ~= "paths" then
    return { [takes] = vim.trim(command.args:match("^%s*%S+(.*)")) }
  end
  return {
    paths = vim.tbl_map(function(path)
      return path == "%" and vim.api.nvim_buf_get_name(0) or path
    end, vim.list_slice(command.fargs, 2)),
  }
end

---@param name string
---@param command vim.api.keyset.create_user_command.command_args
---@return string?
local function misuse(name, command)
  local subcommand, has_arguments = subcommands.ALL[name], #command.fargs > 1
  if not subcommand then
    return ("there is no subcommand `%s`"):format(name)
  elseif command.range > 0 and not subcommand.has_range then
    return "only `clean` and `add` take a range"
  elseif has_arguments and not subcommand.takes then
    return ("`%s` takes no argument"):format(name)
  elseif has_arguments and command.range > 0 and subcommand.takes == "paths" then
    return ("`%s` takes a range or paths, not both"):format(name)
  end
end

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local name = command.fargs[1] or "open"
  local cause = misuse(name, command)
  if cause then
    return message.fault({ cause = cause, remedy = "See :help :Afterpass." })
  end
  local connection, subcommand = worktrees.current(), subcommands.ALL[name]
  if not connection then
    local remedy = "Open a file in one, or :cd to one."
    return message.fault({ cause = "this is no git repository", remedy = remedy })
  elseif OWN[name] then
    return OWN[name](connection)
  end
  ---@type afterpass.Call
  local call = {
    connection = connection,
    name = name,
    subcommand = subcommand,
    given = given_by(subcommand.takes, command),
    buffer = vim.api.nvim_get_current_buf(),
    first = command.line1,
    last = command.line2,
  }
  local act = command.range > 0 and on_lines or subcommand.section and on_item or on_worktree
  connection:with_sidebar(function(view)
    act(call, view)
  end)
end

return M
