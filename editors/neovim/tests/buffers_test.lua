local editor = require("editor")
local expect = require("expect")
local project = require("project")

return function(test)
  test("unsaved edits are saved for a session, and merged with its patch", function()
    local shop = project.start()
    editor.open({ session = { no_model = true } })
    local file = vim.api.nvim_get_current_buf()
    vim.cmd.split(shop:outside("notes.txt"))
    vim.fn.setline(1, "not the worktree's")
    local notes = vim.api.nvim_get_current_buf()
    vim.cmd.hide()

    vim.fn.appendbufline(file, "$", "FIRST = 1")
    vim.cmd("Afterpass clean")
    editor.sees("[Approve and apply]")
    expect.contains(shop:read("shop.py"), "FIRST = 1")

    vim.fn.appendbufline(file, "$", "SECOND = 2")
    vim.cmd("Afterpass approve")
    editor.hears("the patch is applied")
    expect.contains(editor.text(file), "FIRST = 1\nSECOND = 2\n")
    expect.lacks(editor.text(file), "import os")
    expect.equal(shop:read("shop.py"), editor.text(file))
    assert(vim.bo[notes].modified, "a file of no worktree was saved")
  end)

  test("a buffer that cannot be saved stops the action, and keeps its text", function()
    local shop = project.start()
    editor.open()
    vim.fn.append("$", "KEPT = 1")
    vim.bo.readonly = true
    vim.cmd("Afterpass clean")
    expect.contains(editor.hears("shop.py could not be saved"), "then try again")
    expect.contains(editor.text(), "KEPT = 1")
    expect.equal(shop:json("sessions").sessions, {})
  end)

  test("an apply in a terminal spares a buffer with unsaved edits", function()
    local shop = project.start()
    local messy = shop:read("shop.py")
    editor.open()
    shop:afterpass("clean", "--no-model")
    editor.sees("[Approve and apply]")
    vim.fn.append(4, "import sys")
    editor.sees("sys is imported and never used")
    expect.contains(select(2, shop:run(project.BINARY, "apply")), "unsaved")
    expect.equal(shop:read("shop.py"), messy)
  end)

  test("other tools' diagnostics reach a session, and Afterpass's own do not", function()
    local shop = project.start()
    shop:write("docs/old.py", "")
    local submitted = {}
    editor.open({ session = { no_model = true } })
    local rpc = vim.lsp.get_clients({ name = "afterpass" })[1].rpc
    local request = rpc.request
    rpc.request = function(method, params, ...)
      table.insert(submitted, method == "afterpass/submitDiagnostics" and params or nil)
      return request(method, params, ...)
    end

    local linter, unchanged = vim.api.nvim_create_namespace("linter"), vim.fn.bufadd("test_shop.py")
    vim.fn.bufload(unchanged)
    vim.fn.setline(8, '    if "é€" and not prices:')
    vim.diagnostic.set(linter, unchanged, { { lnum = 0, col = 0, message = "Not of the change" } })
    vim.diagnostic.set(linter, 0, {
      { lnum = 7, col = 19, end_col = 22, message = "No truth value", source = "lint", code = 7 },
      { lnum = 90, col = 0, message = "Of a text that was longer" },
    })
    local params = expect.eventually("a submission without any action", function()
      return vim.iter(submitted):find(function(it)
        return #it.diagnostics > 0
      end)
    end)
    expect.equal(params, {
      file = shop:path("shop.py"),
      content = editor.text(),
      diagnostics = {
        {
          line = 8,
          column = 17,
          endLine = 8,
          endColumn = 20,
          severity = "error",
          message = "No truth value",
          source = "lint",
          code = "7",
        },
      },
    })

    vim.cmd("Afterpass clean")
    editor.sees("[Approve and apply]")
    editor.sees("No truth value")
    expect.lacks(vim.inspect(submitted), "Not of the change")
  end)

  test("results for a file with CR LF count, even if sent at the last moment", function()
    local shop = project.start()
    shop:write("dos.py", "LIMIT = 1\r\nOTHER = 2")
    editor.open({ session = { no_model = true } })
    vim.cmd.edit("dos.py")
    local linter = vim.api.nvim_create_namespace("linter")
    vim.diagnostic.set(linter, 0, { { lnum = 1, col = 0, message = "OTHER is a poor name" } })
    vim.cmd("Afterpass clean")
    editor.sees("[Approve and apply]")
    expect.contains(shop:afterpass("show", "--format", "json"), "OTHER is a poor name")
  end)
end
