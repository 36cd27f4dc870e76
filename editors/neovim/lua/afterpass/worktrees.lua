-- Keeps one connection for each worktree, and knows which of them the user is in.

local Connection = require("afterpass.connection")
local buffers = require("afterpass.buffers")
local config = require("afterpass.config")

local M = {
  ---@type table<string, afterpass.Connection>
  connections = {},
}

--- For a buffer of no worktree, such as a terminal or a run's log.
---@type string?
local latest_root

---@param root string
---@return afterpass.Connection
local function connect(root)
  if not M.connections[root] then
    M.connections[root] = Connection.new(root)
    M.connections[root]:start()
  end
  return M.connections[root]
end

---@param buffer integer
function M.attach(buffer)
  if vim.bo[buffer].buftype ~= "" then
    return
  end
  local root = buffers.root_of(buffer)
  vim.b[buffer].afterpass_root = root
  if not root then
    return
  elseif buffer == vim.api.nvim_get_current_buf() then
    latest_root = root
  end
  if M.connections[root] or (not config.fault and config.holds_for("autostart", root)) then
    connect(root):attach(buffer)
  end
end

function M.attach_all()
  for _, buffer in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, vim.api.nvim_list_bufs())) do
    M.attach(buffer)
  end
end

---@param buffer integer
function M.detach(buffer)
  local connection = M.connections[vim.b[buffer].afterpass_root]
  if connection then
    connection:detach(buffer)
  end
end

---@param buffer integer
function M.entered(buffer)
  latest_root = vim.b[buffer].afterpass_root or latest_root
end

function M.changed_folder()
  latest_root = buffers.root_around(vim.fn.getcwd()) or latest_root
end

--- Starts nothing and reads no disk, since a status line asks at every redraw.
---@param buffer integer
---@return afterpass.Connection?
function M.connection_for(buffer)
  return M.connections[vim.b[buffer].afterpass_root or latest_root]
end

--- The current worktree's connection, which is started if need be.
---@return afterpass.Connection?
function M.current()
  latest_root = vim.b.afterpass_root or latest_root or buffers.root_around(vim.fn.getcwd())
  return latest_root and connect(latest_root)
end

return M
