if vim.g.loaded_afterpass then
  return
end
vim.g.loaded_afterpass = true

if vim.fn.has("nvim-0.10") == 0 then
  vim.notify("Afterpass: this plugin needs Neovim 0.10 or later.", vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command("Afterpass", function(call)
  require("afterpass").ensure_setup()
  require("afterpass.command").run(call)
end, {
  desc = "Clean up the change with Afterpass",
  nargs = "*",
  range = true,
  complete = function(lead, line, position)
    return require("afterpass.completion").complete(lead, line:sub(1, position))
  end,
})
