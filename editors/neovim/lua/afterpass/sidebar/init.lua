-- The sidebar, which shows the worktree of the current file.

local View = require("afterpass.sidebar.view")
local keys = require("afterpass.sidebar.keys")
local window = require("afterpass.sidebar.window")

local M = {}

---@type table<afterpass.Connection, afterpass.View>
local views = {}

--- The user may have deleted its buffer.
---@param connection afterpass.Connection
---@return afterpass.View?
local function existing(connection)
  local view = views[connection]
  return view and vim.api.nvim_buf_is_loaded(view.buffer) and view or nil
end

---@param connection afterpass.Connection
---@return integer window
local function show(connection)
  if not existing(connection) then
    views[connection] = View.new(connection)
    keys.bind(views[connection])
  end
  views[connection]:draw()
  return window.show(views[connection])
end

---@param connection afterpass.Connection
function M.open(connection)
  vim.api.nvim_set_current_win(show(connection))
end

---@param connection afterpass.Connection
function M.toggle(connection)
  if window.find() then
    window.close()
  else
    M.open(connection)
  end
end

--- Turns an open sidebar to this worktree.
---@param connection? afterpass.Connection
function M.follow(connection)
  if connection and window.find() and vim.fn.getcmdwintype() == "" then
    show(connection)
  end
end

---@param connection afterpass.Connection
function M.draw(connection)
  local view = existing(connection)
  if view then
    view:draw()
  end
end

return M
