-- Runs each test of `*_test.lua` in a headless Neovim of its own:
--
--     AFTERPASS_BIN=... nvim --clean -l editors/neovim/tests/run.lua [PART OF A NAME]

local script = assert(vim.uv.fs_realpath(arg[0]))
local folder = vim.fs.dirname(script)
package.path = folder .. "/?.lua;" .. package.path

local AT_ONCE = 2
local TIMEOUT_MS = 240000

local function tests_of(file)
  local tests = {}
  local function test(name, body)
    table.insert(tests, { file = file, number = #tests + 1, name = name, body = body })
  end
  dofile(vim.fs.joinpath(folder, file))(test)
  return tests
end

local function run_one(file, number)
  local editor, project = require("editor"), require("project")
  editor.prepare(vim.fs.dirname(folder))
  local has_passed, failure = xpcall(function()
    tests_of(file)[number].body()
    editor.assert_nothing_went_wrong()
  end, debug.traceback)
  if not has_passed then
    io.stdout:write(tostring(failure), "\n", editor.describe(), "\n")
  end
  editor.stop_clients()
  project.remove_all()
  vim.cmd(has_passed and "qall!" or "cquit")
end

local function start(test, on_end)
  local home = vim.fn.tempname()
  local env = { XDG_STATE_HOME = home, XDG_DATA_HOME = home, XDG_CACHE_HOME = home }
  local command = { vim.v.progpath, "--clean", "-n", "-l", script, "--one", test.file, test.number }
  vim.system(vim.tbl_map(tostring, command), { env = env, timeout = TIMEOUT_MS }, on_end)
end

local function run_all(filter)
  assert(vim.env.AFTERPASS_BIN, "set AFTERPASS_BIN to the binary, or run `cargo xtask test`")
  vim.env.AFTERPASS_BIN = assert(vim.uv.fs_realpath(vim.env.AFTERPASS_BIN))
  local tests = {}
  for file in vim.fs.dir(folder) do
    vim.list_extend(tests, vim.endswith(file, "_test.lua") and tests_of(file) or {})
  end
  tests = vim.tbl_filter(function(test)
    return (test.file .. " " .. test.name):find(filter, 1, true) ~= nil
  end, tests)
  assert(#tests > 0, "no test matches")

  local running, failed = 0, 0
  local function wait_for_fewer_than(count)
    assert(vim.wait(2 * TIMEOUT_MS, function()
      return running < count
    end, 20))
  end
  for _, test in ipairs(tests) do
    wait_for_fewer_than(AT_ONCE)
    running = running + 1
    start(test, function(ended)
      local has_passed = ended.code == 0 and ended.signal == 0
      io.stdout:write(has_passed and "ok    " or "FAIL  ", test.name, "\n")
      if not has_passed then
        io.stdout:write(
          ended.stdout,
          ended.stderr,
          ("\nexit %d, signal %d\n"):format(ended.code, ended.signal)
        )
      end
      io.stdout:flush()
      running, failed = running - 1, failed + (has_passed and 0 or 1)
    end)
  end
  wait_for_fewer_than(1)
  local summary = "\n%d passed and %d failed in Neovim %s\n"
  io.stdout:write(summary:format(#tests - failed, failed, vim.version()))
  vim.cmd(failed == 0 and "qall!" or "cquit")
end

if arg[1] == "--one" then
  run_one(arg[2], tonumber(arg[3]))
else
  run_all(arg[1] or "")
end
