-- Sends what other language servers and linters say about the changed files.

local buffers = require("afterpass.buffers")

local M = {}

local DELAY_MS = 500
local SEVERITIES = { "error", "warning", "information", "hint" }

--- What each client last sent, by URI. A new client starts empty, since its daemon may be new too.
---@type table<vim.lsp.Client, table<string, table>>
local sent = setmetatable({}, { __mode = "k" })
---@type table<afterpass.Connection, true>
local due = {}

--- From Neovim's byte offset to the protocol's character, which counts from 1.
---@param line? string
---@param offset? integer
---@return integer?
local function column(line, offset)
  return line and offset and select(2, line:sub(1, offset):gsub("[^\128-\191]", "")) + 1
end

---@param diagnostic vim.Diagnostic
---@param lines string[]
---@return table
local function inspection(diagnostic, lines)
  local first = math.max(diagnostic.lnum, 0) + 1
  local last = math.max((diagnostic.end_lnum or 0) + 1, first)
  local code, source = diagnostic.code, diagnostic.source
  return {
    line = first,
    endLine = last,
    column = column(lines[first], diagnostic.col),
    endColumn = column(lines[last], diagnostic.end_col),
    severity = SEVERITIES[diagnostic.severity],
    message = diagnostic.message,
    source = type(source) == "string" and source or nil,
    code = (type(code) == "string" or type(code) == "number") and tostring(code) or nil,
  }
end

---@param diagnostic vim.Diagnostic
---@return boolean
local function is_foreign(diagnostic)
  return diagnostic.source ~= "afterpass"
end

--- A buffer that is not loaded can have results too, but its file is not read without need.
---@param buffer integer
---@return boolean
local function is_inspected(buffer)
  return vim.api.nvim_buf_is_loaded(buffer) or vim.iter(vim.diagnostic.get(buffer)):any(is_foreign)
end

---@param buffer integer
---@return table? params
local function submission(buffer)
  local content = buffers.text(buffer)
  if not content then
    return nil
  end
  local lines, diagnostics = vim.split(content, "\n", { plain = true }), {}
  for _, diagnostic in ipairs(vim.diagnostic.get(buffer)) do
    -- One that is left over from a longer text would have the whole submission refused.
    if is_foreign(diagnostic) and diagnostic.lnum < #lines then
      table.insert(diagnostics, inspection(diagnostic, lines))
    end
  end
  return { file = vim.api.nvim_buf_get_name(buffer), content = content, diagnostics = diagnostics }
end

--- Sends what the daemon does not have yet. A refusal is logged, and holds nothing up.
---@param connection afterpass.Connection
---@param on_done? fun()
function M.submit(connection, on_done)
  local unanswered = 1
  local function answered()
    unanswered = unanswered - 1
    if unanswered == 0 and on_done then
      on_done()
    end
  end
  local client, sidebar = connection.client, connection.sidebar
  if client and sidebar then
    sent[client] = sent[client] or {}
    local known, find = sent[client], buffers.finder()
    for _, uri in ipairs(sidebar.changed) do
      local buffer = find(uri)
      local params = buffer and (known[uri] or is_inspected(buffer)) and submission(buffer)
      -- An action waits for its own reply, since an earlier one may still be on its way.
      if params and (on_done or not vim.deep_equal(params, known[uri])) then
        known[uri], unanswered = params, unanswered + 1
        connection:request("afterpass/submitDiagnostics", params, function(fault)
          if fault then
            vim.lsp.log.warn("afterpass/submitDiagnostics", uri, fault.cause)
          end
          answered()
        end)
      end
    end
  end
  answered()
end

--- Gathers a burst of changes into one submission.
---@param connection afterpass.Connection
function M.submit_soon(connection)
  if not due[connection] then
    due[connection] = true
    vim.defer_fn(function()
      due[connection] = nil
      M.submit(connection)
    end, DELAY_MS)
  end
end

return M
