-- Pipelines as many requests as the argument says, and ends with a line of JSON.

local batch

function init(arguments)
  batch = string.rep(wrk.format(), tonumber(arguments[1]))
end

function request()
  return batch
end

-- wrk pads its histogram: for each latency, it adds one at every step of a
-- connection's mean time per request below it. With pipelining a latency spans
-- many steps, and the padding swamps what was measured. This takes it out.
local function measured(summary, latency)
  local connections = tonumber(os.getenv("CONNECTIONS"))
  local step = math.floor(summary.duration / math.floor(summary.requests / connections))
  local values, padded = {}, {}
  for index = 1, #latency do
    local value, count = latency(index)
    values[index], padded[value] = value, count
  end
  local total, totals = 0, {}
  for index, value in ipairs(values) do
    total = total + padded[value] - (value > step and padded[value + step] or 0)
    totals[index] = total
  end
  return function(percentile)
    for index, value in ipairs(values) do
      if totals[index] >= total * percentile / 100 then
        return value
      end
    end
  end
end

function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do
    errors = errors + count
  end
  local percentile = measured(summary, latency)
  print(string.format(
    '{"requests": %d, "seconds": %f, "p50_us": %d, "p99_us": %d, "errors": %d}',
    summary.requests, summary.duration / 1e6, percentile(50), percentile(99), errors))
end
