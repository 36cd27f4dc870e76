-- The sidebar's window. A tab page has at most one.

local config = require("afterpass.config")
local scratch = require("afterpass.scratch")
local statusline = require("afterpass.statusline")

local api = vim.api

local M = {}

local OPTIONS = {
  number = false,
  relativenumber = false,
  signcolumn = "no",
  foldcolumn = "0",
  statuscolumn = "",
  colorcolumn = "",
  foldenable = false,
  spell = false,
  list = false,
  diff = false,
  scrollbind = false,
  cursorbind = false,
  cursorline = true,
  wrap = true,
  linebreak = true,
  breakindent = true,
  -- A wrapped line hangs below its label, where no child row starts.
  breakindentopt = "list:-1",
  showbreak = " ",
  winfixwidth = true,
  winfixbuf = true,
}
local BEFORE_LABEL = [[^\s*\%([▾▸] \)\?\%([✗!i✓●?$-] \)\?]]

---@return integer
local function width()
  return math.min(assert(config.options.sidebar.width), math.floor(vim.o.columns / 2))
end

---@return integer?
function M.find()
  return vim.iter(api.nvim_tabpage_list_wins(0)):find(function(window)
    return vim.bo[api.nvim_win_get_buf(window)].filetype == "afterpass"
  end)
end

--- Puts a view in the window, which is opened if there is none.
---@param view afterpass.View
---@return integer window
function M.show(view)
  local window, layout = M.find(), config.options.sidebar or {}
  if not window then
    window =
      api.nvim_open_win(view.buffer, false, { win = -1, split = layout.side, width = width() })
  elseif api.nvim_win_get_buf(window) == view.buffer then
    return window
  else
    scratch.set_local(window, { winfixbuf = false })
    api.nvim_win_set_buf(window, view.buffer)
  end
  local name = statusline.escape(vim.fs.basename(view.connection.root))
  scratch.set_local(window, OPTIONS)
  scratch.set_local(window, { winbar = (" Afterpass: %%<%s%%=g? keys "):format(name) })
  vim.bo[view.buffer].formatlistpat = BEFORE_LABEL
  -- Last, so that the user's ftplugin has the last word.
  api.nvim_win_call(window, function()
    vim.bo.filetype = "afterpass"
  end)
  return window
end

function M.close()
  local window = M.find()
  if window and not pcall(api.nvim_win_close, window, false) then
    -- The last window cannot close.
    vim.cmd.new()
    api.nvim_win_close(window, false)
  end
end

---@param window integer
---@return boolean
local function is_for_files(window)
  return window > 0
    and api.nvim_win_get_config(window).relative == ""
    and vim.bo[api.nvim_win_get_buf(window)].buftype == ""
    and not vim.wo[window].winfixbuf
end

--- Opens a place beside the sidebar, and in a new split where it would displace unsaved work.
---@param place afterpass.Place
function M.visit(place)
  local buffer = vim.uri_to_bufnr(place.uri)
  vim.bo[buffer].buflisted = true
  local candidates = { vim.fn.bufwinid(buffer), vim.fn.win_getid(vim.fn.winnr("#")) }
  local target =
    vim.iter(vim.list_extend(candidates, api.nvim_tabpage_list_wins(0))):find(is_for_files)
  if target then
    api.nvim_set_current_win(target)
    vim.cmd("normal! m'")
    local is_in_the_way = vim.bo.modified
      and not vim.o.hidden
      and api.nvim_get_current_buf() ~= buffer
    vim.cmd(("%s %d"):format(is_in_the_way and "sbuffer" or "buffer", buffer))
  else
    local sidebar, layout = api.nvim_get_current_win(), config.options.sidebar or {}
    vim.cmd(
      ("vertical %s sbuffer %d"):format(layout.side == "left" and "botright" or "topleft", buffer)
    )
    api.nvim_win_set_width(sidebar, width())
  end
  api.nvim_win_set_cursor(0, { math.min(place.line, api.nvim_buf_line_count(0)), 0 })
  vim.cmd("normal! ^zv")
end

return M
