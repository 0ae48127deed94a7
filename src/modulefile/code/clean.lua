-- Only folders that are named like ROCm's, or that the environment calls ROCm's, are looked at.
local function each(list) return list:gmatch("[^:]+") end
local function holds(folder, names) for name in each(names) do if posix.stat(folder .. "/" .. name) then return true end end end
local function is_in_other_stack(path)
  for own in each(@own_prefixes@) do if (path .. "/"):find(own .. "/", 1, true) == 1 then return false end end
  local roots, prefix = ((@root_variables@):gsub("[^:]+", value) .. ":"):gsub("/+:", ":"), ""
  for part in (path:match("^/.*") or ""):gmatch("/[^/]+") do
    prefix = prefix .. part
    local is_named = part:match("^/rocm") or prefix:match("/rocm/[^/]+$") or has(roots, prefix)
    local may_be = is_named and not has((@shared_prefixes@):gsub("~", {["~"] = value("HOME")}), prefix)
    if may_be and holds(prefix, ".info/version:bin/hipcc") and not holds(prefix, @signs_of_sharing@) then return true end
  end
end
if mode() == "load" and not is_swapping then
  if os.getenv("ROCMENV_STATE") then -- Its -L would have clang link the other runtime.
    local flags = value("CCC_OVERRIDE_OPTIONS"):gsub(" [+^]%-L(%S+)", function(dir) return is_in_other_stack(dir) and "" end)
    LmodMessage(@over_activation@); if flags ~= "" then setenv("CCC_OVERRIDE_OPTIONS", flags) end
  end
  for name in each(@flags_and_compilers@) do
    for path in (is_a_modules(name) and "" or value(name)):gmatch("/[^%s:,=\"']+") do
      if is_in_other_stack(path) then LmodMessage("warning: " .. name .. " leads into another ROCm: " .. path); break end
    end
  end
  for name in each(@search_paths@) do
    for entry in each(value("__LMOD_PROTECTED_" .. name) .. ":" .. value(name)) do -- Lmod 9 keeps LD_* there.
      local is_others = is_in_other_stack(entry) or entry:match("^/.*rocmenv/.*%-" .. ("%x"):rep(16))
      if is_others and not (name == "LD_PRELOAD" and entry:find(" ")) then remove_path(name, entry) end
    end
  end
end
