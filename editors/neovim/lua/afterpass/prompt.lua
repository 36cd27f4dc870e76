-- Asks the user what an action needs.

local message = require("afterpass.message")

local M = {}

---@class afterpass.Given
---@field text? string
---@field paths? string[] As typed
---@field task? string

local OWN_WORDS = "Answer in your own words…"

---@generic T
---@param prompt string
---@param choices T[]
---@param describe fun(choice: T): string
---@param use fun(choice: T)
function M.choose(prompt, choices, describe, use)
  vim.ui.select(choices, {
    prompt = message.one_line(prompt),
    kind = "afterpass",
    format_item = function(choice)
      return message.one_line(describe(choice))
    end,
  }, function(choice)
    if choice then
      use(choice)
    end
  end)
end

---@param prompt string
---@param actions afterpass.Action[]
---@param use fun(action: afterpass.Action)
function M.choose_action(prompt, actions, use)
  if #actions == 0 then
    return message.show("there is nothing to do here.")
  end
  M.choose(prompt, actions, function(action)
    return action.title
  end, use)
end

---@param prompt string
---@return string
local function leading(prompt)
  return message.one_line(prompt) .. (prompt:find("[?:]$") and " " or ": ")
end

---@param input afterpass.Input
---@param use fun(given: afterpass.Given)
local function ask_text(input, use)
  local function type_it()
    vim.ui.input({ prompt = leading(input.prompt) }, function(text)
      if text then
        use({ text = text })
      end
    end)
  end
  if #input.options == 0 then
    return type_it()
  end
  local options = vim.list_extend(vim.list_slice(input.options), { OWN_WORDS })
  M.choose(input.prompt, options, tostring, function(option)
    if option == OWN_WORDS then
      type_it()
    else
      use({ text = option })
    end
  end)
end

--- Calls `use` unless the user cancels.
---@param input? afterpass.Input
---@param given afterpass.Given What the command line already said
---@param use fun(given: afterpass.Given)
function M.input(input, given, use)
  if not input or given.text or given.paths then
    use(given)
  elseif input.kind == "paths" then
    vim.ui.input({ prompt = leading(input.prompt), completion = "file" }, function(path)
      if path and path ~= "" then
        use({ paths = { path } })
      end
    end)
  else
    ask_text(input, use)
  end
end

--- Not by `vim.ui.select`: pickers cut a prompt to one line, and a command must be read whole.
---@param question? string
---@return boolean
function M.confirm(question)
  return not question or vim.fn.confirm(question, "&Yes\n&No", 2, "Question") == 1
end

return M
