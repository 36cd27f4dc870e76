local editor = require("editor")
local expect = require("expect")
local project = require("project")

local function completions(line)
  return vim.fn.getcompletion(line, "cmdline")
end

local function popup()
  local window = vim.iter(vim.api.nvim_list_wins()):find(function(it)
    return vim.api.nvim_win_get_config(it).relative ~= ""
  end)
  local text = editor.text(vim.api.nvim_win_get_buf(window))
  vim.api.nvim_win_close(window, true)
  return text
end

return function(test)
  test("the sidebar keeps its folds and its cursor, and explains itself", function()
    project.start()
    local global_keys = vim.api.nvim_get_keymap("")
    editor.open()
    local file = vim.api.nvim_get_current_buf()
    editor.press_on("Evidence", "za")
    editor.press_on("The files of the change", "<CR>")
    vim.fn.appendbufline(file, 4, "import sys")
    editor.sees("sys is imported")
    expect.contains(vim.api.nvim_get_current_line(), "▾ The files of the change")
    expect.contains(editor.sidebar(), "▸ Evidence")

    editor.press_on("If json.loads fails", "K")
    expect.contains(popup(), "swallowed-error at shop.py:17")
    editor.press("g?")
    expect.contains(popup(), "Close the sidebar")
    editor.press("q")
    expect.equal(editor.sidebar_window(), nil)
    vim.cmd("Afterpass toggle")
    expect.contains(editor.sidebar(), "▸ Evidence")
    expect.equal(vim.api.nvim_get_keymap(""), global_keys)
  end)

  test("the sidebar survives being deleted, and being the only window", function()
    project.start()
    vim.o.number = true
    editor.open({ sidebar = { side = "left", width = 30 } })
    local window = editor.sidebar_window()
    expect.equal({ vim.fn.win_screenpos(window)[2], vim.fn.winwidth(window) }, { 1, 30 })
    vim.cmd.bwipeout(vim.api.nvim_win_get_buf(window))
    vim.cmd("Afterpass")
    vim.cmd("silent only")
    editor.press_on("os is imported", "<CR>")
    expect.equal({ vim.fn.bufname(), vim.fn.line("."), vim.wo.number }, { "shop.py", 4, true })
    vim.cmd("Afterpass")
    vim.cmd("silent only")
    editor.press("q")
    expect.equal(editor.sidebar_window(), nil)
  end)

  test("a later daemon's new words are drawn, and its text stays text", function()
    project.start()
    editor.open()
    local action = { kind = "new", title = "New", token = "x", saves = false, input = vim.NIL }
    local item = { id = "a", label = "Two\nlines", icon = "new", actions = {}, children = {} }
    local client = vim.lsp.get_clients()[1]
    client.handlers["afterpass/sidebarChanged"](nil, {
      sidebar = {
        name = "shop",
        status = { text = "80% %{execute('let g:ran = 1')} %#Error#", tooltip = "", tone = "new" },
        sections = { { kind = "new", title = "New section", items = { item } } },
        actions = { action },
        changed = {},
        uncovered = { { uri = vim.uri_from_bufnr(0), lines = { 2, 900 } } },
        notice = { id = "n", text = ("long "):rep(80), isWarning = false, actions = { action } },
        novelty = true,
      },
    }, { client_id = client.id })
    expect.equal(editor.sidebar(), "▾ New section\n  Two lines\n")
    expect.equal(editor.status_line().str, "Afterpass: 80% %{execute('let g:ran = 1')} %#Error#")
    expect.equal(vim.g.ran, nil)
    expect.equal(editor.uncovered_lines(0), { 2 })
    assert(vim.fn.strdisplaywidth(editor.hears("long long")) <= vim.v.echospace)
  end)

  test("a click on the status line opens the sidebar", function()
    project.start()
    editor.setup()
    vim.cmd.edit("shop.py")
    editor.status_shows("2 findings")
    vim.cmd(("call %s(0, 1, 'l', '')"):format(require("afterpass").statusline():match("^%%@(.-)@")))
    editor.sees("os is imported")
  end)

  test("the command completes what is on offer, and refuses the rest", function()
    local shop = project.start()
    shop:write("`touch ran`/a.txt", "")
    editor.open()
    expect.equal(completions("Afterpass a"), { "actions", "add" })
    expect.equal(completions("3,4Afterpass "), { "add", "clean" })
    expect.equal(completions("Afterpass add shop.py docs/"), { "docs/prices.md" })
    expect.equal(completions([[Afterpass add `touch\ ran`/]]), { [[`touch\ ran`/a.txt]] })
    expect.equal(vim.uv.fs_stat("ran"), nil)
    for command, cause in pairs({
      ["Afterpass aprove"] = "there is no subcommand `aprove`",
      ["Afterpass approve"] = "`approve` is not on offer now",
      ["Afterpass undo it"] = "`undo` takes no argument",
      ["3,4Afterpass reject"] = "only `clean` and `add` take a range",
      ["3,4Afterpass add docs"] = "not both",
    }) do
      vim.cmd(command)
      editor.hears(cause)
    end
  end)

  test("the help file has every subcommand, option and highlight group", function()
    local doc = vim.fn.tempname()
    vim.fn.mkdir(doc)
    vim.uv.fs_copyfile(project.CHECKOUT .. "/doc/afterpass.txt", doc .. "/afterpass.txt")
    vim.cmd.helptags(doc)
    local tags = "\n" .. table.concat(vim.fn.readfile(doc .. "/tags"), "\n")
    editor.setup({ autostart = false })
    for name in pairs(require("afterpass.subcommands").ALL) do
      expect.contains(tags, ("\n:Afterpass-%s\t"):format(name))
    end
    for name in pairs(require("afterpass.config").options) do
      expect.contains(tags, ("\nafterpass-%s\t"):format(name))
    end
    for _, group in ipairs(vim.fn.getcompletion("Afterpass", "highlight")) do
      expect.contains(tags, ("\nhl-%s\t"):format(group))
    end
  end)

  test("the repository's root is a package, and the command needs no setup()", function()
    local shop = project.start()
    vim.fn.mkdir(shop:outside("site/pack/any/start"), "p")
    vim.uv.fs_symlink(project.CHECKOUT, shop:outside("site/pack/any/start/afterpass"))
    vim.uv.fs_symlink(project.BINARY, shop:outside("site/afterpass"))
    shop:write(
      shop:outside("look.lua"),
      [[
        vim.cmd.Afterpass()
        vim.wait(60000, function() return vim.fn.search("os is imported", "n") > 0 end, 20)
        io.stdout:write(require("afterpass").status().text)
        vim.cmd("qall!")
      ]]
    )
    vim.env.PATH = shop:outside("site") .. ":" .. vim.env.PATH
    local packages, look = "set packpath^=" .. shop:outside("site"), shop:outside("look.lua")
    local shown = shop:run(vim.v.progpath, "--headless", "--clean", "--cmd", packages, "-S", look)
    expect.equal(shown, "2 findings")
  end)
end
