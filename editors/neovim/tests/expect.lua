-- Assertions, and waiting for them to hold.

local M = {}

local TIMEOUT_MS = 60000

function M.equal(actual, expected)
  if not vim.deep_equal(actual, expected) then
    error(("expected %s\nbut got %s"):format(vim.inspect(expected), vim.inspect(actual)), 2)
  end
end

function M.contains(text, part)
  if not text:find(part, 1, true) then
    error(("expected %q in\n%s"):format(part, text), 2)
  end
end

function M.lacks(text, part)
  if text:find(part, 1, true) then
    error(("did not expect %q in\n%s"):format(part, text), 2)
  end
end

--- Returns the first truthy value of `probe`.
function M.eventually(what, probe)
  local value
  vim.wait(TIMEOUT_MS, function()
    value = probe()
    return value and true or false
  end, 10)
  return value or error("gave up waiting for " .. what, 2)
end

return M
