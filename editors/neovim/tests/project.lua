-- The playground that the editors' suites share: a messy repository, and a scripted model.

local expect = require("expect")

local M = {}

local tests = vim.fs.dirname(vim.uv.fs_realpath(debug.getinfo(1, "S").source:sub(2)))
M.CHECKOUT = vim.fs.dirname(vim.fs.dirname(vim.fs.dirname(tests)))
M.BINARY = vim.env.AFTERPASS_BIN

local started = {}

local Project = {}
Project.__index = Project

function Project:path(file)
  return vim.fs.joinpath(self.root, file)
end

function Project:outside(name)
  return vim.fs.joinpath(self.env.SANDBOX, name)
end

function Project:read(file)
  local handle = assert(io.open(self:path(file), "rb"))
  local text = handle:read("*a")
  handle:close()
  return text
end

function Project:write(file, text)
  local path = vim.startswith(file, "/") and file or self:path(file)
  vim.fn.mkdir(vim.fs.dirname(path), "p")
  local handle = assert(io.open(path, "wb"))
  handle:write(text)
  handle:close()
end

function Project:write_program(path, script)
  self:write(path, "#!/bin/sh\n" .. script .. "\n")
  vim.uv.fs_chmod(path, tonumber("755", 8))
  return path
end

function Project:run(...)
  local ended = vim.system({ ... }, { cwd = self.root }):wait()
  return ended.stdout, ended.stderr
end

function Project:afterpass(...)
  return (self:run(M.BINARY, ...))
end

function Project:json(...)
  return vim.json.decode(self:afterpass("--format", "json", ...))
end

--- Lets a model that `--holds` speak.
function Project:release_model()
  self:write(self:outside("go"), "")
end

--- A linked worktree, which holds the base's files.
function Project:add_worktree(name)
  self:run("git", "worktree", "add", "--quiet", "-b", "other", self:outside(name))
  local worktree = setmetatable({ root = self:outside(name), env = self.env }, Project)
  table.insert(self.worktrees, worktree)
  return worktree
end

--- Starts a playground, and gives this Neovim its folder and its environment.
function M.start(...)
  local output = ""
  local command = { "node", M.CHECKOUT .. "/tests/clients/playground.mjs", ... }
  local process = vim.system(command, {
    stdin = true,
    stdout = function(_, chunk)
      output = output .. (chunk or "")
    end,
  })
  expect.eventually("the playground", function()
    return vim.endswith(output, "\n")
  end)
  local project = setmetatable(vim.json.decode(output), Project)
  project.process, project.worktrees = process, {}
  table.insert(started, project)
  -- No key or setting of the developer's may reach a session.
  for name in pairs(vim.fn.environ()) do
    if not vim.startswith(name, "VIM") and not vim.startswith(name, "XDG_") then
      vim.env[name] = nil
    end
  end
  for name, value in pairs(project.env) do
    vim.env[name] = value
  end
  vim.api.nvim_set_current_dir(project.root)
  return project
end

function M.remove_all()
  for _, project in ipairs(started) do
    for _, worktree in ipairs(project.worktrees) do
      worktree:afterpass("daemon", "stop")
    end
    project.process:write(nil)
    project.process:wait(60000)
  end
end

return M
