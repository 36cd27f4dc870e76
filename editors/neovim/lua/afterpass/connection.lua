-- One worktree's language client: it starts, hears the sidebar, and comes back after a failure.

local binary = require("afterpass.binary")
local buffers = require("afterpass.buffers")
local compat = require("afterpass.compat")
local config = require("afterpass.config")
local message = require("afterpass.message")
local protocol = require("afterpass.protocol")
local transport = require("afterpass.transport")

local RETRY_DELAYS_MS = { 200, 1000, 2000, 4000, 8000, 15000, 30000 }
--- A connection that lasts less is part of the same outage, or a crash would repeat for ever.
local STABLE_MS = 10000

local ENDED = {
  cause = "the daemon has ended",
  remedy = "Reconnecting; if that fails, :Afterpass restart.",
}
local STOPPED = { cause = "the client was stopped", remedy = "Run :Afterpass restart." }

local LEVELS = { vim.log.levels.ERROR, vim.log.levels.WARN }

--- The causes that the user has heard. A missing binary is one fault for all worktrees.
---@type table<string, true>
local told = {}

---@class afterpass.Connection
---@field root string The worktree's real path
---@field state "starting"|"connected"|"reconnecting"|"offline"
---@field sidebar? afterpass.Sidebar
---@field fault? afterpass.Fault Why there is no sidebar
---@field client? vim.lsp.Client
---@field private run? table Stands for the latest start; an earlier one's callbacks are void
---@field private retries integer
---@field private connected_at? integer
---@field private waiting fun(sidebar: afterpass.Sidebar)[]
local Connection = {}
Connection.__index = Connection

---@param root string
---@return afterpass.Connection
function Connection.new(root)
  return setmetatable({ root = root, state = "offline", retries = 0, waiting = {} }, Connection)
end

---@private
function Connection:announce()
  local event = { pattern = "AfterpassChanged", modeline = false, data = { root = self.root } }
  vim.api.nvim_exec_autocmds("User", event)
end

--- Starts afresh, at the user's wish, so a fault is told again.
function Connection:restart()
  told = {}
  self:start()
end

function Connection:start()
  local previous = self.client
  self.state, self.retries, self.sidebar, self.fault = "starting", 0, nil, nil
  if previous then
    compat.call(previous, "stop", true)
  end
  self:connect()
  self:announce()
end

---@private
function Connection:connect()
  self.run, self.client = {}, nil
  if config.fault then
    return self:fail(config.fault, false)
  end
  local path, fault = binary.find()
  if not path then
    return self:fail(assert(fault), true)
  end
  local id = compat.start_client(self:client_config(path))
  self.client = id and vim.lsp.get_client_by_id(id)
  if not self.client then
    local cause = ("%s does not start in %s"):format(path, self.root)
    self:fail({ cause = cause, remedy = "See :checkhealth afterpass." }, true)
  end
end

---@private
---@param path string
---@return vim.lsp.ClientConfig
function Connection:client_config(path)
  return {
    name = "afterpass",
    root_dir = self.root,
    -- `:lsp restart` calls this too, so what belongs to one process starts here.
    cmd = function(dispatchers)
      local run = {}
      self.run = run
      return transport.start(path, self.root, dispatchers, function(ending)
        if self.run == run then
          self:ended(ending)
        end
      end)
    end,
    init_options = {
      protocolVersion = protocol.VERSION,
      sidebar = true,
      trusted = config.holds_for("trusted", self.root),
      debounceMs = config.options.debounce_ms,
    },
    on_init = function(client)
      self.client = client
      for _, buffer in ipairs(buffers.within(self.root)) do
        self:attach(buffer)
      end
    end,
    handlers = {
      ["afterpass/sidebarChanged"] = function(_, changed, context)
        if self.client and self.client.id == context.client_id then
          self:heard(protocol.without_nulls(changed.sidebar))
        end
      end,
      ["window/showMessage"] = function(_, shown)
        message.show(shown.message, LEVELS[shown.type])
      end,
      ["afterpass/folderSkipped"] = function(_, skipped)
        self.state, self.fault, self.waiting = "offline", skipped.error, {}
        self:announce()
      end,
    },
    commands = {
      ["afterpass.perform"] = function(command)
        require("afterpass.perform")(self, protocol.without_nulls(command.arguments[1]))
      end,
    },
  }
end

---@private
---@param sidebar? afterpass.Sidebar
function Connection:heard(sidebar)
  self.sidebar = sidebar
  if sidebar and self.state ~= "connected" then
    self.state, self.fault, self.connected_at = "connected", nil, vim.uv.now()
  end
  self:announce()
  while sidebar and self.waiting[1] do
    table.remove(self.waiting, 1)(sidebar)
  end
end

---@private
---@param ending afterpass.Ending
function Connection:ended(ending)
  if self.state == "connected" and vim.uv.now() - self.connected_at >= STABLE_MS then
    self.retries, told = 0, {}
  end
  if ending.refusal then
    self:fail(ending.refusal, false)
  elseif ending.was_asked or vim.v.exiting ~= vim.NIL then
    told[STOPPED.cause] = true
    self:fail(STOPPED, false)
  else
    self:fail(ENDED, true)
  end
end

---@private
---@param fault afterpass.Fault
---@param may_pass boolean Whether trying again can help
function Connection:fail(fault, may_pass)
  local run, delay = self.run, may_pass and RETRY_DELAYS_MS[self.retries + 1]
  self.state = delay and "reconnecting" or "offline"
  -- What was asked for before a failure must not happen by surprise after it.
  self.client, self.sidebar, self.fault, self.waiting = nil, nil, fault, {}
  if fault == ENDED and not delay then
    local remedy = "See :checkhealth afterpass, then run :Afterpass restart."
    self.fault = { cause = "the daemon keeps ending", remedy = remedy }
  end
  if not told[fault.cause] then
    told[fault.cause] = true
    message.fault(fault)
  end
  if delay then
    self.retries = self.retries + 1
    vim.defer_fn(function()
      if self.run == run then
        self:connect()
      end
    end, delay)
  end
  self:announce()
end

---@param buffer integer
function Connection:attach(buffer)
  if self.client and self.client.initialized and buffers.can_be_sent(buffer) then
    vim.lsp.buf_attach_client(buffer, self.client.id)
  end
end

---@param buffer integer
function Connection:detach(buffer)
  if self.client and vim.lsp.buf_is_attached(buffer, self.client.id) then
    vim.lsp.buf_detach_client(buffer, self.client.id)
  end
end

--- Now, or once the first sidebar has come. A broken connection says why instead.
---@param use fun(sidebar: afterpass.Sidebar)
function Connection:with_sidebar(use)
  if self.sidebar then
    use(self.sidebar)
  elseif self.fault then
    message.fault(self.fault)
  else
    table.insert(self.waiting, use)
  end
end

---@param method string
---@param params table
---@param on_reply fun(fault: afterpass.Fault?, result: any)
function Connection:request(method, params, on_reply)
  local is_sent = self.client
    and compat.call(self.client, "request", method, params, function(failure, result)
      on_reply(failure and protocol.fault(failure), result)
    end)
  if not is_sent then
    on_reply(self.fault or ENDED)
  end
end

---@return afterpass.Status
function Connection:status()
  if self.sidebar then
    return self.sidebar.status
  elseif self.fault then
    local text = self.fault == ENDED and "reconnecting" or "offline"
    return { text = text, tooltip = message.describe(self.fault), tone = "offline" }
  end
  return { text = "starting", tooltip = "Afterpass is starting.", tone = "idle" }
end

return Connection
