-- Finds the program, and never relative to the current folder, which may be a stranger's project.

local config = require("afterpass.config")

local M = {}

local INSTALL = "Install it with `cargo install --locked --path crates/afterpass` in a clone of "
  .. "Afterpass, or set `binary` in setup(). Then run :Afterpass restart."

---@param path string
---@return boolean
local function is_program(path)
  return vim.startswith(path, "/") and vim.fn.executable(path) == 1
end

---@return string? path
---@return afterpass.Fault? fault
function M.find()
  local name = config.options.binary or "afterpass"
  if not name:find("/", 1, true) then
    for folder in vim.gsplit(vim.env.PATH or "", ":", { plain = true }) do
      if folder ~= "" and is_program(vim.fs.joinpath(folder, name)) then
        return vim.fs.joinpath(folder, name)
      end
    end
    return nil, { cause = ("`%s` is not on the PATH"):format(name), remedy = INSTALL }
  end
  local path = vim.fs.normalize(name)
  if not vim.startswith(path, "/") then
    local cause = ("`%s` is a relative path, so a project could supply it"):format(name)
    return nil, { cause = cause, remedy = "Give `binary` as an absolute path in setup()." }
  elseif not is_program(path) then
    return nil, { cause = ("there is no program at %s"):format(path), remedy = INSTALL }
  end
  return path
end

return M
