-- Plays the user: presses keys, answers prompts, and reads what Neovim shows.

local expect = require("expect")
local project = require("project")

local api = vim.api

local M = {
  --- What `vim.notify` was given.
  messages = {},
  --- What was asked, in any kind of prompt.
  prompts = {},
}

local answers, deprecations, expected_errors = {}, {}, {}

local function next_answer(prompt)
  table.insert(M.prompts, prompt)
  assert(#answers > 0, "an unexpected prompt: " .. prompt)
  return table.remove(answers, 1)
end

function M.prepare(plugin)
  vim.opt.runtimepath:prepend(plugin)
  vim.cmd("runtime plugin/afterpass.lua")
  vim.notify = function(text, level)
    table.insert(M.messages, { text = text, level = level })
  end
  -- It also hears of what is deprecated but not yet warned about.
  vim.deprecate = function(name)
    table.insert(deprecations, debug.traceback(name))
  end
  vim.ui.input = function(options, on_answer)
    on_answer(next_answer(options.prompt) or nil)
  end
  vim.ui.select = function(choices, options, on_choice)
    local wanted = next_answer(options.prompt)
    for index, choice in ipairs(wanted and choices or {}) do
      if options.format_item(choice):find(wanted, 1, true) then
        return on_choice(choice, index)
      end
    end
    assert(not wanted, ("no choice has %q"):format(wanted))
    on_choice(nil)
  end
  vim.fn.confirm = function(question)
    return next_answer(question) and 1 or 2
  end
end

--- For the next prompts: a text, a part of a choice, true for yes, and false for no or Escape.
function M.will_answer(...)
  vim.list_extend(answers, { ... })
end

function M.setup(options)
  require("afterpass").setup(vim.tbl_extend("keep", options or {}, { binary = project.BINARY }))
end

--- Opens `shop.py` and the sidebar, and goes back to the file.
function M.open(options)
  M.setup(options)
  vim.cmd("edit shop.py | Afterpass")
  vim.cmd.wincmd("p")
  M.sees("os is imported and never used")
end

function M.press(keys)
  api.nvim_feedkeys(vim.keycode(keys), "mtx", false)
end

function M.text(buffer)
  return table.concat(api.nvim_buf_get_lines(buffer or 0, 0, -1, true), "\n") .. "\n"
end

function M.sidebar_window()
  return vim.iter(api.nvim_list_wins()):find(function(window)
    return vim.bo[api.nvim_win_get_buf(window)].filetype == "afterpass"
  end)
end

function M.sidebar()
  local window = M.sidebar_window()
  return window and M.text(api.nvim_win_get_buf(window)) or ""
end

function M.sees(part)
  expect.eventually(part .. " in the sidebar", function()
    return M.sidebar():find(part, 1, true)
  end)
end

function M.no_longer_sees(part)
  expect.eventually(part .. " to leave the sidebar", function()
    return not M.sidebar():find(part, 1, true)
  end)
end

--- Presses keys on the first row of the sidebar that has this text.
function M.press_on(part, keys)
  M.sees(part)
  api.nvim_set_current_win(M.sidebar_window())
  api.nvim_win_set_cursor(0, { 1, 0 })
  vim.fn.search("\\V\\C" .. part, "c")
  M.press(keys)
end

--- The status line as Neovim draws it.
function M.status_line()
  local format = "%{%v:lua.require'afterpass'.statusline()%}"
  return api.nvim_eval_statusline(format, { highlights = true, maxwidth = 300 })
end

function M.status_shows(part)
  return expect.eventually(part .. " in the status line", function()
    local line = M.status_line()
    return line.str:find(part, 1, true) and line
  end)
end

function M.heard(part)
  return vim.tbl_filter(function(message)
    return message.text:find(part, 1, true) ~= nil
  end, M.messages)
end

--- Waits for a message, and returns its text. An error that no test hears fails that test.
function M.hears(part)
  table.insert(expected_errors, part)
  return expect.eventually("a message with " .. part, function()
    return M.heard(part)[1]
  end).text
end

function M.uncovered_lines(buffer)
  local marks = api.nvim_buf_get_extmarks(buffer, -1, 0, -1, { type = "sign", details = true })
  return vim
    .iter(marks)
    :map(function(mark)
      return mark[4].sign_hl_group == "AfterpassUncovered" and mark[2] + 1 or nil
    end)
    :totable()
end

function M.assert_nothing_went_wrong()
  expect.equal(deprecations, {})
  expect.equal(answers, {})
  expect.equal(vim.v.errmsg, "")
  expect.lacks(vim.fn.execute("messages"), "stack traceback")
  for _, message in ipairs(M.messages) do
    local is_expected = vim.iter(expected_errors):any(function(part)
      return message.text:find(part, 1, true) ~= nil
    end)
    assert(vim.startswith(message.text, "Afterpass: "), "not the plugin's: " .. message.text)
    assert(is_expected or message.level ~= vim.log.levels.ERROR, "unexpected: " .. message.text)
  end
end

function M.describe()
  return M.sidebar() .. vim.inspect({ messages = M.messages, prompts = M.prompts })
end

function M.stop_clients()
  for _, client in ipairs(vim.lsp.get_clients()) do
    require("afterpass.compat").call(client, "stop", true)
  end
  -- Or a retry that is due could start a daemon after the playground has stopped its own.
  require("afterpass.config").fault = { cause = "the test has ended" }
end

return M
