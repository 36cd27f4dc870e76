-- Tells each of the daemon's notices once. A prompt would take what the user is typing.

local message = require("afterpass.message")
local subcommands = require("afterpass.subcommands")
local worktrees = require("afterpass.worktrees")

local M = {}

--- By client, since the ids start again with each.
---@type table<vim.lsp.Client, table<string, true>>
local shown = setmetatable({}, { __mode = "k" })

---@param connection afterpass.Connection
function M.show(connection)
  local client, notice = connection.client, connection.sidebar and connection.sidebar.notice
  if not client or not notice then
    return
  end
  shown[client] = shown[client] or {}
  if shown[client][notice.id] then
    return
  end
  shown[client][notice.id] = true
  local names = vim.iter(notice.actions):map(subcommands.name_of):join("|")
  local is_elsewhere = worktrees.connection_for(0) ~= connection
  message.in_passing(
    is_elsewhere and ("in %s: %s"):format(connection.sidebar.name, notice.text) or notice.text,
    names == "" and "" or ("  (:Afterpass %s)"):format(names),
    notice.isWarning and vim.log.levels.WARN or vim.log.levels.INFO
  )
end

return M
