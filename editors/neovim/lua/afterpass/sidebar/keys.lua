-- The sidebar's keys, which hold only in its buffer.

local perform = require("afterpass.perform")
local prompt = require("afterpass.prompt")
local protocol = require("afterpass.protocol")
local scratch = require("afterpass.scratch")
local window = require("afterpass.sidebar.window")

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("afterpass.keys")

---@alias afterpass.KeyHandler fun(view: afterpass.View, row: afterpass.Row)

---@type afterpass.KeyHandler
local function offer_actions(view, row)
  local own = row.item and #row.item.actions > 0 and row.item or nil
  local holder = own or view.connection.sidebar or { actions = {} }
  prompt.choose_action(own and own.label or "Afterpass", holder.actions, function(action)
    perform(view.connection, action)
  end)
end

---@type afterpass.KeyHandler
local function explain(view, row)
  local text = row.item and (row.item.tooltip or row.item.label) or view.connection:status().tooltip
  scratch.popup("afterpass-details", vim.split(text, "\n", { plain = true }))
end

---@type afterpass.KeyHandler
local function activate(view, row)
  local item = row.item
  local first = item and item.actions[1]
  if item and item.place then
    window.visit(item.place)
  elseif item and first and (item.icon == "button" or first.kind == "diff") then
    perform(view.connection, first)
  elseif row.is_open ~= nil then
    view:toggle(row)
  elseif item then
    (first and offer_actions or explain)(view, row)
  end
end

--- Takes the first of these actions that the row has.
---@param ... string
---@return afterpass.KeyHandler
local function take(...)
  local kinds = { ... }
  return function(view, row)
    for _, kind in ipairs(row.item and kinds or {}) do
      local action = protocol.action(row.item, kind)
      if action then
        return perform(view.connection, action)
      end
    end
  end
end

---@type afterpass.KeyHandler
local function fold(view, row)
  view:toggle(row)
end

---@param name string
---@return afterpass.KeyHandler
local function run(name)
  return function()
    vim.cmd.Afterpass(name)
  end
end

local help ---@type afterpass.KeyHandler

---@type { keys: string[], does: string, handler: afterpass.KeyHandler }[]
local BINDINGS = {
  {
    keys = { "<CR>", "<2-LeftMouse>" },
    does = "Press the button, or go there",
    handler = activate,
  },
  { keys = { "<Tab>", "za" }, does = "Open or close the fold", handler = fold },
  { keys = { "K" }, does = "Show the details", handler = explain },
  { keys = { "a" }, does = "Choose an action", handler = offer_actions },
  { keys = { "f" }, does = "Apply the finding's fix", handler = take("fix") },
  {
    keys = { "x" },
    does = "Dismiss, or remove from the scope",
    handler = take("dismiss", "remove-from-scope"),
  },
  { keys = { "d" }, does = "Show the patch", handler = run("diff") },
  { keys = { "Q" }, does = "List the findings in quickfix", handler = run("quickfix") },
  { keys = { "q" }, does = "Close the sidebar", handler = window.close },
  {
    keys = { "g?" },
    does = "Show these keys",
    handler = function(view, row)
      help(view, row)
    end,
  },
}

function help()
  local lines = vim.tbl_map(function(binding)
    return ("%-6s %s"):format(binding.keys[1], binding.does)
  end, BINDINGS)
  local buffer = scratch.popup("afterpass-keys", lines)
  for index = 1, #lines do
    vim.api.nvim_buf_set_extmark(
      buffer,
      NAMESPACE,
      index - 1,
      0,
      { end_col = 6, hl_group = "AfterpassKey" }
    )
  end
end

---@param view afterpass.View
function M.bind(view)
  for _, binding in ipairs(BINDINGS) do
    for _, key in ipairs(binding.keys) do
      scratch.map(view.buffer, key, binding.does, function()
        binding.handler(view, view:row_at_cursor())
      end)
    end
  end
end

return M
