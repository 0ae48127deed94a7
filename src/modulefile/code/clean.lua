local function value(name) return os.getenv(name) or "" end

-- In fish, unsetting what is not set would make `module` fail.
local function clear(name)
  if os.getenv(mode() == "unload" and "__LMOD_STACK_" .. name or name) then pushenv(name, false) end
end

local function holds_only(name, entries)
  local list = value(name):match("^(.-):*$")
  return list == "" or list == entries
end

local function is_stack(prefix)
  local is_shared = prefix == "/usr" or prefix == "/usr/local" or prefix == value("HOME")
    or prefix == value("HOME") .. "/.local" or isDir(prefix .. "/conda-meta")
    or isFile(prefix .. "/pyvenv.cfg") or isDir(prefix .. "/.spack/hip")
  return not is_shared and (isFile(prefix .. "/.info/version") or isFile(prefix .. "/bin/hipcc"))
end

-- Only folders that are named like ROCm's, or that the environment calls ROCm's, are looked at.
local function is_in_other_stack(path)
  for _, prefix in ipairs(own) do
    if (path .. "/"):sub(1, #prefix + 1) == prefix .. "/" then return false end
  end
  if path:match("/opencl%-" .. ("%x"):rep(16) .. "/?$") then return true end
  local prefix = ""
  for part in path:gmatch("/[^/]+") do
    prefix = prefix .. part
    local is_named = part:match("^/rocm") or prefix:match("/rocm/[^/]+$")
    for _, name in ipairs({"ROCM_PATH", "HIP_PATH", "ROCM_HOME"}) do
      is_named = is_named or value(name):gsub("/+$", "") == prefix
    end
    if is_named and is_stack(prefix) then return true end
  end
  return false
end

local function is_path_option(word) return path_options:find(" " .. word .. " ", 1, true) end

local function points_into_other_stack(flag)
  if flag:match("[\"'\\]") then return false end
  for piece in flag:gmatch("[^,=:]+") do
    local option, path = piece:match("^[+^]?([-%a]*)(/.*)")
    if path and (option == "" or is_path_option(option)) and is_in_other_stack(path) then return true end
  end
  return false
end

local function remove_other_stacks()
  for _, name in ipairs(path_variables) do
    for entry in value(name):gmatch("[^:]+") do
      if entry:match("^/") and is_in_other_stack(entry) then remove_path(name, entry) end
    end
  end
  for _, name in ipairs(flag_variables) do
    local kept = {}
    for word in (value(name) .. " "):gmatch("(.-) ") do
      if points_into_other_stack(word) then
        while #kept > 0 and is_path_option(kept[#kept]) do table.remove(kept) end
      else
        table.insert(kept, word)
      end
    end
    local flags = table.concat(kept, " ")
    if flags ~= value(name) then
      if flags == "" then unsetenv(name) else setenv(name, flags) end
    end
  end
end
