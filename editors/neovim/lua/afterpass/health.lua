-- `:checkhealth afterpass`. It starts no daemon, and runs none of a project's code.

local binary = require("afterpass.binary")
local config = require("afterpass.config")
local message = require("afterpass.message")
local protocol = require("afterpass.protocol")
local worktrees = require("afterpass.worktrees")

local health = vim.health

local M = {}

local TIMEOUT_MS = 10000

---@param command string[]
---@return string? output
---@return string? complaint
local function output_of(command)
  local has_run, ended = pcall(function()
    return vim.system(command, { text = true, cwd = "/" }):wait(TIMEOUT_MS)
  end)
  if has_run and ended and ended.code == 0 then
    return vim.trim(ended.stdout)
  end
  return nil, message.one_line(vim.trim(has_run and ended and ended.stderr or tostring(ended)))
end

local function check_plugin()
  health.start("Plugin")
  health.ok(("Neovim %s, protocol version %d"):format(vim.version(), protocol.VERSION))
  if config.fault then
    health.error(config.fault.cause, config.fault.remedy)
  elseif config.is_set then
    health.ok("The options are valid")
  else
    health.warn(
      "setup() has not run, so nothing starts until :Afterpass",
      "Call require('afterpass').setup()."
    )
  end
  for _, client in ipairs(vim.lsp.get_clients({ name = "afterpass" })) do
    if not client.commands["afterpass.perform"] then
      health.warn(
        "A second client named afterpass doubles the findings",
        'Remove vim.lsp.enable("afterpass").'
      )
    end
  end
end

---@return string? path
local function check_programs()
  health.start("Programs")
  local git = output_of({ "git", "--version" })
  if git then
    health.ok(git)
  else
    health.error("git does not run", "Install git 2.31 or later.")
  end
  local path, fault = binary.find()
  if fault then
    health.error(fault.cause, fault.remedy)
    return nil
  end
  local version, complaint = output_of({ path, "--version" })
  if not version then
    health.error(("%s does not run: %s"):format(path, complaint), "Install it again.")
    return nil
  end
  health.ok(("%s at %s"):format(version, path))
  return path
end

---@param connection afterpass.Connection
---@param path? string
local function check_worktree(connection, path)
  health.start("Worktree " .. message.one_line(connection.root))
  if connection.fault then
    health.error(connection.fault.cause, connection.fault.remedy)
  else
    health.ok(
      ("%s: %s"):format(
        connection.sidebar and "Connected" or "Not connected yet",
        connection:status().text
      )
    )
  end
  if not config.holds_for("trusted", connection.root) then
    health.info("It is not trusted, so no session can start")
  end
  local status = path
    and output_of({ path, "-C", connection.root, "daemon", "status", "--format", "json" })
  local is_json, daemon = pcall(vim.json.decode, status or "")
  if is_json and type(daemon) == "table" then
    health.info(
      daemon.running and ("Daemon %s logs to %s"):format(daemon.pid, daemon.log) or "No daemon runs"
    )
  end
end

function M.check()
  check_plugin()
  local path = check_programs()
  for _, connection in vim.spairs(worktrees.connections) do
    check_worktree(connection, path)
  end
  health.start("Elsewhere")
  health.info("What `afterpass lsp` prints goes to " .. vim.lsp.log.get_filename())
  health.info("`afterpass doctor` in a terminal tests the models")
end

return M
