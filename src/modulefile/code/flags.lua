local function base64(text)
  local digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
  return (text:gsub("..?.?", function(group)
    local a, b, c = group:byte(1, 3)
    local bits, encoded = a * 65536 + (b or 0) * 256 + (c or 0), ""
    for place = 3, 3 - #group, -1 do
      local digit = math.floor(bits / 64 ^ place) % 64 + 1
      encoded = encoded .. digits:sub(digit, digit)
    end
    return encoded .. ("="):rep(3 - #group)
  end))
end

-- append_path would drop the user's repeated words, such as a second -mllvm. While unloading, only
-- pushenv can give a variable a value, so the one that it has saved is first brought up to date.
local function add_flags(name, front, back)
  local flags = " " .. value(name) .. " "
  if mode() ~= "unload" then
    return pushenv(name, (front .. (value(name) == "" and " " or flags) .. back):match("^ *(.-) *$"))
  end
  for _, added in ipairs({front, back}) do
    local first, last = flags:find(" " .. added .. " ", 1, true)
    if first and added ~= "" then flags = flags:sub(1, first) .. flags:sub(last + 1) end
  end
  flags = flags:match("^ *(.-) *$")
  local top, older = value("__LMOD_STACK_" .. name):match("^([^:]+):?[^:]*(.*)")
  if top then
    local saved = flags ~= "" and ":" .. base64(flags) or older ~= "" and ":false" or ""
    posix.setenv("__LMOD_STACK_" .. name, top .. saved .. older, true)
  end
  pushenv(name, "")
end
