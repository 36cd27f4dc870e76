-- Completes `:Afterpass` with what is on offer now.

local protocol = require("afterpass.protocol")
local subcommands = require("afterpass.subcommands")
local worktrees = require("afterpass.worktrees")

local M = {}

---@param subcommand afterpass.Subcommand
---@param sidebar? afterpass.Sidebar
---@return boolean
local function is_offered(subcommand, sidebar)
  if not sidebar or not subcommand.kind then
    return true
  end
  local holders = subcommand.section and protocol.items(sidebar, subcommand.section) or { sidebar }
  return vim.iter(holders):any(function(holder)
    return protocol.action(holder, subcommand.kind) ~= nil
  end)
end

--- Not by `getcompletion()`, which would run the backticks in a folder's name.
---@param lead string
---@return string[]
local function paths(lead)
  local folder = lead:gsub("\\(.)", "%1"):match("^.*/") or ""
  local real, found = vim.fn.fnamemodify(folder == "" and "." or folder, ":p"), {}
  local entries = vim.uv.fs_scandir(real)
  while entries do
    local name, kind = vim.uv.fs_scandir_next(entries)
    if not name then
      break
    elseif not vim.startswith(name, ".") or vim.startswith(lead:match("[^/]*$"), ".") then
      local path = folder .. name .. (kind == "directory" and "/" or "")
      table.insert(found, vim.fn.escape(path, " \t\\"))
    end
  end
  return found
end

---@param lead string The word at the cursor
---@param line string The command line up to the cursor
---@return string[]
function M.complete(lead, line)
  local before, arguments = line:match("^(.-)A%a*%s+(.*)")
  local name = (arguments or ""):match("^(%S+)%s")
  local connection = worktrees.connection_for(0)
  local sidebar, words = connection and connection.sidebar, {}
  if not name then
    local has_range = (before or ""):find("[%d%%$.>]%s*$") ~= nil
    for word, subcommand in pairs(subcommands.ALL) do
      if is_offered(subcommand, sidebar) and (subcommand.has_range or not has_range) then
        table.insert(words, word)
      end
    end
  elseif name == "add" then
    words = paths(lead)
  end
  table.sort(words)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M
