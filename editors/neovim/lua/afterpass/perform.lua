-- The one way in which the plugin acts, whether for a key, a command or a code action.

local buffers = require("afterpass.buffers")
local config = require("afterpass.config")
local diff = require("afterpass.diff")
local inspections = require("afterpass.inspections")
local message = require("afterpass.message")
local prompt = require("afterpass.prompt")
local protocol = require("afterpass.protocol")

--- The sidebar may be closed, and a command should not end in silence.
local DONE = {
  start = "the session has started.",
  resume = "the session goes on.",
  answer = "the session goes on.",
  approve = "the patch is applied. :Afterpass undo takes it back.",
  reject = "the patch is rejected.",
  undo = "the patch is undone.",
  allow = "the command may run.",
  deny = "the command is denied.",
  dismiss = "the finding is dismissed.",
  ["add-to-scope"] = "added to the edit scope.",
  ["remove-from-scope"] = "removed from the edit scope.",
}

---@param path string
---@return string
local function uri_of(path)
  return vim.uri_from_fname(
    vim.fs.normalize(vim.fn.fnamemodify(path, ":p"), { expand_env = false })
  )
end

---@param connection afterpass.Connection
---@param action afterpass.Action
---@param acted { diff: afterpass.FileVersions[], edit?: lsp.WorkspaceEdit }
local function show(connection, action, acted)
  if action.kind == "approve" or action.kind == "reject" then
    diff.close(connection)
  end
  if #acted.diff > 0 then
    diff.open(connection, protocol.without_nulls(acted.diff))
  end
  if type(acted.edit) == "table" and connection.client then
    vim.lsp.util.apply_workspace_edit(acted.edit, connection.client.offset_encoding)
  end
  if DONE[action.kind] then
    message.show(DONE[action.kind])
  end
end

---@param connection afterpass.Connection
---@param action afterpass.Action
---@param given afterpass.Given
local function send(connection, action, given)
  local act = {
    token = action.token,
    text = given.text,
    paths = given.paths and vim.tbl_map(uri_of, given.paths),
    settings = config.session_settings(given.task),
  }
  local command = { command = "afterpass.act", arguments = { act } }
  connection:request("workspace/executeCommand", command, function(fault, acted)
    if action.saves then
      buffers.reload(connection.root)
    end
    if fault then
      message.fault(fault)
    else
      show(connection, action, acted)
    end
  end)
end

---@param connection afterpass.Connection
---@param action afterpass.Action
---@param given? afterpass.Given
return function(connection, action, given)
  if config.fault then
    return message.fault(config.fault)
  end
  prompt.input(action.input, given or {}, function(answers)
    if not prompt.confirm(action.confirmation) then
      return
    elseif not action.saves then
      return send(connection, action, answers)
    end
    local fault = buffers.save(connection.root)
    if fault then
      return message.fault(fault)
    end
    inspections.submit(connection, function()
      send(connection, action, answers)
    end)
  end)
end
