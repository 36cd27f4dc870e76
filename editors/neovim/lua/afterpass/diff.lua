-- Shows a patch in a tab page of its own, one file at a time, in Neovim's diff mode.

local protocol = require("afterpass.protocol")
local scratch = require("afterpass.scratch")
local statusline = require("afterpass.statusline")

local api = vim.api

local M = {}

---@class afterpass.DiffView
---@field connection afterpass.Connection
---@field outline table What the sidebar said of the patch when it was fetched
---@field is_outdated? boolean
---@field index integer The file in view
---@field files afterpass.FileVersions[]
---@field origin integer The window to go back to
---@field windows { before: integer, after: integer }

---@type afterpass.DiffView?
local current

--- Line ends are shown only where the patch may have changed them.
---@param file afterpass.FileVersions
---@param side "before"|"after"
---@return string[]
local function lines_of(file, side)
  local has_bare_newline = ("\r\n" .. (file.before or "") .. " " .. (file.after or "")):find(
    "[^\r]\n"
  )
  local newline = has_bare_newline and "\n" or "\r\n"
  local text = (file[side] or ""):gsub(newline .. "$", "")
  return vim.split(text, newline, { plain = true })
end

--- It differs for another session, and after another edit.
---@param sidebar? afterpass.Sidebar
---@return table
local function outline_of(sidebar)
  local outline = {}
  for _, item in ipairs(sidebar and protocol.items(sidebar, "session") or {}) do
    local action = #item.children == 0 and protocol.action(item, "diff")
    if action then
      outline[action.token] = { item.description, item.tooltip }
    end
  end
  return outline
end

---@param view afterpass.DiffView
---@param side "before"|"after"
---@return string
local function title(view, side)
  local index = view.index
  local file, count = view.files[index], #view.files
  local name = statusline.escape(file.file) .. (file[side] and "" or " (absent, or not text)")
  -- In a narrow window the hints give way, not the name.
  if side == "after" and view.is_outdated then
    return " %#AfterpassWarning#Outdated: run :Afterpass diff again%*"
  elseif side == "after" then
    return (" After: %s  %%=%%<:Afterpass approve "):format(name)
  elseif count > 1 then
    return (" Before: %s (%d of %d)  %%=%%<q close  ]f next "):format(name, index, count)
  end
  return (" Before: %s  %%=%%<q close "):format(name)
end

---@param window integer
---@return boolean
local function is_ours(window)
  return api.nvim_win_is_valid(window)
    and vim.b[api.nvim_win_get_buf(window)].afterpass_diff == true
end

local function close()
  local view = current
  current = nil
  if not view then
    return
  end
  local was_inside = vim.b.afterpass_diff
  for _, window in ipairs(vim.tbl_filter(is_ours, vim.tbl_values(view.windows))) do
    api.nvim_buf_delete(api.nvim_win_get_buf(window), { force = true })
  end
  if was_inside and api.nvim_win_is_valid(view.origin) then
    api.nvim_set_current_win(view.origin)
  end
end

---@param view afterpass.DiffView
---@param index integer
local function show(view, index)
  local file = view.files[index]
  view.index = index
  for _, side in ipairs({ "before", "after" }) do
    local window = view.windows[side]
    local buffer = scratch.buffer(("%s/%s"):format(side, file.file), view.connection.root)
    vim.b[buffer].afterpass_diff = true
    scratch.fill(buffer, lines_of(file, side))
    api.nvim_win_call(window, vim.cmd.diffoff)
    api.nvim_win_set_buf(window, buffer)
    vim.bo[buffer].filetype = vim.filetype.match({ filename = file.file, buf = buffer }) or ""
    scratch.set_local(window, { winbar = title(view, side) })
    scratch.map(buffer, "q", "Close the patch", close)
    for key, step in pairs({ ["]f"] = 1, ["[f"] = -1 }) do
      scratch.map(buffer, key, step > 0 and "Next file" or "Previous file", function()
        if #view.files > 1 and is_ours(view.windows.before) and is_ours(view.windows.after) then
          show(view, (index - 1 + step) % #view.files + 1)
        end
      end)
    end
  end
  for _, window in pairs(view.windows) do
    api.nvim_win_call(window, vim.cmd.diffthis)
  end
  api.nvim_set_current_win(view.windows.after)
  if vim.fn.diff_hlID(1, 1) == 0 then
    vim.cmd("silent! normal! gg]c")
  end
end

---@param connection afterpass.Connection
---@param files afterpass.FileVersions[]
function M.open(connection, files)
  close()
  local origin = api.nvim_get_current_win()
  vim.cmd.tabnew()
  vim.bo.bufhidden = "wipe"
  local before = api.nvim_get_current_win()
  current = {
    connection = connection,
    outline = outline_of(connection.sidebar),
    index = 1,
    files = files,
    origin = origin,
    windows = { before = before, after = api.nvim_open_win(0, true, { split = "right" }) },
  }
  show(current, 1)
end

---@param connection afterpass.Connection
function M.close(connection)
  if current and current.connection == connection then
    close()
  end
end

--- `:Afterpass approve` means the latest patch, so an earlier one must not pass for it.
---@param connection afterpass.Connection
function M.mark_if_outdated(connection)
  local view = current
  if view and view.connection == connection and connection.sidebar then
    view.is_outdated = not vim.deep_equal(view.outline, outline_of(connection.sidebar))
    if is_ours(view.windows.after) then
      scratch.set_local(view.windows.after, { winbar = title(view, "after") })
    end
  end
end

return M
