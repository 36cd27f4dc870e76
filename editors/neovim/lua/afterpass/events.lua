-- The autocommands that tie buffers to connections, and connections to what shows them.

local diff = require("afterpass.diff")
local inspections = require("afterpass.inspections")
local notices = require("afterpass.notices")
local quickfix = require("afterpass.quickfix")
local sidebar = require("afterpass.sidebar")
local signs = require("afterpass.signs")
local worktrees = require("afterpass.worktrees")

local M = {}

function M.listen()
  local group = vim.api.nvim_create_augroup("afterpass", { clear = true })

  ---@param events string|string[]
  ---@param react fun(buffer: integer, data: any)
  ---@param pattern? string
  local function on(events, react, pattern)
    vim.api.nvim_create_autocmd(events, {
      group = group,
      pattern = pattern,
      -- A callback that returns a value is deleted.
      callback = function(event)
        react(event.buf, event.data)
      end,
    })
  end

  on({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost" }, function(buffer)
    worktrees.attach(buffer)
    local connection = worktrees.connections[vim.b[buffer].afterpass_root]
    if connection then
      signs.place(connection)
      inspections.submit_soon(connection)
    end
  end)
  on("BufFilePre", worktrees.detach)
  on("DirChanged", worktrees.changed_folder)
  on("BufEnter", function(buffer)
    worktrees.entered(buffer)
    -- Not while another plugin only passes through a window.
    vim.schedule(function()
      sidebar.follow(worktrees.connection_for(0))
    end)
  end)
  on("DiagnosticChanged", function()
    vim.tbl_map(inspections.submit_soon, worktrees.connections)
  end)
  on("User", function(_, data)
    local connection = worktrees.connections[data.root]
    sidebar.draw(connection)
    signs.place(connection)
    quickfix.refresh(connection)
    diff.mark_if_outdated(connection)
    notices.show(connection)
    inspections.submit_soon(connection)
    vim.cmd.redrawstatus({ bang = true })
    vim.cmd.redrawtabline()
  end, "AfterpassChanged")
end

return M
