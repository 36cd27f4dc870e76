-- The calls of the LSP client that changed between Neovim 0.10 and 0.11.

local M = {}

local is_recent = vim.fn.has("nvim-0.11") == 1

--- Starts a new client, attached to no buffer.
---@param config vim.lsp.ClientConfig
---@return integer? id
function M.start_client(config)
  if not is_recent then
    return (vim.lsp.start_client(config)) ---@diagnostic disable-line: deprecated
  end
  local never = function()
    return false
  end
  ---@diagnostic disable-next-line: missing-fields
  return vim.lsp.start(config, { attach = false, silent = true, reuse_client = never })
end

---@param client vim.lsp.Client
---@param method "request"|"stop"
---@param ... any
---@return any
function M.call(client, method, ...)
  local call = client[method] ---@type function
  if is_recent then
    return call(client, ...)
  end
  return call(...)
end

return M
