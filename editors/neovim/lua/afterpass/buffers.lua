-- The buffers of files: which worktree has them, and how they are saved and reloaded.

local api = vim.api

local M = {}

--- Far below the 32 MiB at which the server closes the connection, even with every byte escaped.
local LARGEST_BYTES = 4 * 1024 * 1024

--- Also for a file that does not exist yet.
---@param path string
---@return string
local function real_path(path)
  local parent = vim.fs.dirname(path)
  return vim.uv.fs_realpath(path)
    or (parent ~= path and vim.fs.joinpath(real_path(parent), vim.fs.basename(path)))
    or path
end

---@param buffer integer
---@return string?
local function file_of(buffer)
  local name = api.nvim_buf_get_name(buffer)
  return vim.bo[buffer].buftype == "" and vim.startswith(name, "/") and real_path(name) or nil
end

--- The innermost worktree around a path. Git's own files, such as a commit message, are in none.
---@param path string
---@return string?
function M.root_around(path)
  return not path:find("/.git/", 1, true) and vim.fs.root(path, ".git") or nil
end

---@param buffer integer
---@return string?
function M.root_of(buffer)
  local file = file_of(buffer)
  return file and M.root_around(file)
end

--- The loaded ones.
---@param root string
---@return integer[]
function M.within(root)
  return vim.tbl_filter(function(buffer)
    return api.nvim_buf_is_loaded(buffer)
      and vim.b[buffer].afterpass_root == root
      and file_of(buffer) ~= nil
  end, api.nvim_list_bufs())
end

--- Makes a function that finds a URI's buffer, loaded or not, without creating one.
---@return fun(uri: string): integer?
function M.finder()
  local by_file = {}
  for _, buffer in ipairs(api.nvim_list_bufs()) do
    by_file[file_of(buffer) or ""] = buffer
  end
  return function(uri)
    return by_file[real_path(vim.uri_to_fname(uri))]
  end
end

---@param buffer integer
---@return boolean
function M.can_be_sent(buffer)
  local bytes = api.nvim_buf_get_offset(buffer, api.nvim_buf_line_count(buffer))
  return not vim.bo[buffer].binary and bytes <= LARGEST_BYTES
end

--- The text as `:write` would give it, or the file's if the buffer is not loaded.
---@param buffer integer
---@return string?
function M.text(buffer)
  if not api.nvim_buf_is_loaded(buffer) then
    local name = api.nvim_buf_get_name(buffer)
    local stat = vim.uv.fs_stat(name)
    local file = stat and stat.type == "file" and stat.size <= LARGEST_BYTES and io.open(name, "rb")
    if not file then
      return nil
    end
    local text = file:read("*a")
    file:close()
    return text
  elseif not M.can_be_sent(buffer) then
    return nil
  end
  local options = vim.bo[buffer]
  local newline = ({ dos = "\r\n", mac = "\r" })[options.fileformat] or "\n"
  local is_ended = options.endofline or (options.modified and options.fixendofline)
  local text = table.concat(api.nvim_buf_get_lines(buffer, 0, -1, true), newline)
  return is_ended and text .. newline or text
end

--- Stops at the first buffer that stays unsaved.
---@param root string
---@return afterpass.Fault?
function M.save(root)
  for _, buffer in ipairs(M.within(root)) do
    if vim.bo[buffer].modified then
      local _, failure = unpack(api.nvim_buf_call(buffer, function()
        return { pcall(api.nvim_command, "silent update") }
      end))
      if vim.bo[buffer].modified then
        local name = vim.fn.fnamemodify(api.nvim_buf_get_name(buffer), ":~:.")
        local why = failure and (" (%s)"):format(failure:match("E%d+:.*") or failure) or ""
        local cause = ("%s could not be saved%s"):format(name, why)
        return { cause = cause, remedy = "Save it or discard its changes, then try again." }
      end
    end
  end
end

--- A reload is a step of the undo history. What was typed meanwhile stays, and `:write` warns.
---@param root string
function M.reload(root)
  for _, buffer in ipairs(M.within(root)) do
    if not vim.bo[buffer].modified then
      -- It fails for a file that the patch deleted, whose buffer is left as it is.
      pcall(api.nvim_command, ("silent checktime %d"):format(buffer))
    end
  end
end

return M
