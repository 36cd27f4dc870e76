-- A worktree's sidebar buffer, with its folds.

local rows = require("afterpass.sidebar.rows")
local scratch = require("afterpass.scratch")

local api = vim.api

local NAMESPACE = api.nvim_create_namespace("afterpass.sidebar")

---@class afterpass.View
---@field connection afterpass.Connection
---@field buffer integer
---@field private folds table<string, boolean>
---@field private rows afterpass.Row[]
---@field private drawn? table[]
local View = {}
View.__index = View

---@param connection afterpass.Connection
---@return afterpass.View
function View.new(connection)
  local buffer = scratch.buffer("sidebar" .. connection.root, connection.root)
  vim.bo[buffer].bufhidden = "hide"
  return setmetatable({ connection = connection, buffer = buffer, folds = {}, rows = {} }, View)
end

---@private
---@param lines table[] Each row's chunks
function View:paint(lines)
  scratch.fill(
    self.buffer,
    vim.tbl_map(function(chunks)
      return vim.iter(chunks):fold("", function(text, chunk)
        return text .. chunk[1]
      end)
    end, lines)
  )
  api.nvim_buf_clear_namespace(self.buffer, NAMESPACE, 0, -1)
  for index, chunks in ipairs(lines) do
    local column = 0
    for _, chunk in ipairs(chunks) do
      local options = { end_col = column + #chunk[1], hl_group = chunk[2] }
      api.nvim_buf_set_extmark(self.buffer, NAMESPACE, index - 1, column, options)
      column = options.end_col
    end
  end
end

function View:draw()
  local old, sidebar = self.rows, self.connection.sidebar
  self.rows = sidebar and rows.of_sidebar(sidebar, self.folds)
    or rows.of_absence(self.connection.fault)
  local lines = vim.tbl_map(function(row)
    return row.chunks
  end, self.rows)
  -- A running session sends a sidebar every second, mostly for its clock.
  if vim.deep_equal(lines, self.drawn) then
    return
  end
  local positions = {}
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    positions[window] = api.nvim_win_call(window, vim.fn.winsaveview)
  end
  self.drawn = lines
  self:paint(lines)
  for window, position in pairs(positions) do
    position.lnum = rows.follow(old, self.rows, position.lnum)
    api.nvim_win_call(window, function()
      vim.fn.winrestview(position)
    end)
  end
end

---@return afterpass.Row
function View:row_at_cursor()
  return self.rows[api.nvim_win_get_cursor(0)[1]]
end

--- Opens or closes a row, or else the row that holds it.
---@param row afterpass.Row
function View:toggle(row)
  local fold = row.is_open ~= nil and row or row.parent
  if fold then
    self.folds[fold.id] = not fold.is_open
    self:draw()
  end
end

return View
