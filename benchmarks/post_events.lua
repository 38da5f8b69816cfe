-- For wrk: posts each line of a file once. Past the last, it asks for a page that is not there.
local requests, sent = {}, 0

function init(arguments)
  for event in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, event)
  end
end

function request()
  sent = sent + 1
  return requests[sent] or wrk.format("GET", "/api/v1/out-of-events")
end
