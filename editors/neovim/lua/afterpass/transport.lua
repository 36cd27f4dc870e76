-- Runs `afterpass lsp` for Neovim's client. Left alone, that client answers a refused `initialize`
-- with a stack trace and an exit with a message of its own, and neither names a remedy.

local protocol = require("afterpass.protocol")

local M = {}

---@class afterpass.Ending
---@field was_asked boolean Whether the editor stopped it
---@field refusal? afterpass.Fault Why the two cannot work together

---@param binary string
---@param failure? lsp.ResponseError
---@param result? table
---@return afterpass.Fault?
local function refusal(binary, failure, result)
  local remedy = "Update the older of the plugin and %s, then run :Afterpass restart."
  if failure then
    local fault = protocol.fault(failure)
    local after = ("The program is %s; run :Afterpass restart afterwards."):format(binary)
    return { cause = fault.cause, remedy = vim.trim((fault.remedy or "") .. " " .. after) }
  end
  local offer = vim.tbl_get(protocol.without_nulls(result) or {}, "capabilities", "experimental")
  offer = type(offer) == "table" and offer.afterpass or {}
  if offer.protocolVersion ~= protocol.VERSION or offer.sidebar ~= true then
    local cause = "the versions do not match: the plugin needs protocol version %d with a sidebar"
    return { cause = cause:format(protocol.VERSION), remedy = remedy:format(binary) }
  end
end

---@param binary string
---@param root string
---@param dispatchers vim.lsp.rpc.Dispatchers
---@param on_end fun(ending: afterpass.Ending)
---@return vim.lsp.rpc.PublicClient
function M.start(binary, root, dispatchers, on_end)
  local ending = { was_asked = false } ---@type afterpass.Ending
  local quiet = vim.tbl_extend("force", dispatchers, {
    on_exit = function()
      vim.schedule(function()
        on_end(ending)
      end)
      dispatchers.on_exit(0, 0)
    end,
  })
  local rpc = vim.lsp.rpc.start({ binary, "lsp" }, quiet, { cwd = root })
  return {
    is_closing = rpc.is_closing,
    notify = rpc.notify,
    terminate = function()
      ending.was_asked = true
      rpc.terminate()
    end,
    request = function(method, params, callback, on_reply)
      ending.was_asked = ending.was_asked or method == "shutdown"
      if method ~= "initialize" then
        return rpc.request(method, params, callback, on_reply)
      end
      return rpc.request(method, params, function(failure, result, ...)
        ending.refusal = refusal(binary, failure, result)
        if ending.refusal then
          rpc.terminate()
        else
          callback(nil, result, ...)
        end
      end, on_reply)
    end,
  }
end

return M
