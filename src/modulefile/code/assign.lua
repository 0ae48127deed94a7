local function value(name) return os.getenv(name) or "" end
local function has(list, item) return (":" .. list .. ":"):find(":" .. item .. ":", 1, true) end
local function is_in(list, name) return has(value(list):gsub(",", ":"), name) end
local function is_a_modules(name) return is_in("__ROCMENV_SAVED", name) or is_in("__ROCMENV_UNSAVED", name) end
local function forget(name) setenv(name, ""); remove_path(name, "-") end -- Without the second, Lmod 9 still shows it.
local is_overridden = value("ROCM_PATH") ~= @root@

-- Sets a variable, or with false unsets it. Unloading gives the user's value back, and leaves one set since.
local function assign(name, new)
  local now, is_saved = os.getenv(name) or false, is_in("__ROCMENV_SAVED", name)
  if mode() == "unload" then -- Lmod reverses each call.
    local is_ours = is_a_modules(name) and now == new and (new or not is_overridden)
    if is_saved and (is_ours or is_swapping) then pushenv(name, "") elseif is_ours and now then forget(name) end
    append_path(is_saved and "__ROCMENV_SAVED" or "__ROCMENV_UNSAVED", name, ",")
  elseif mode() ~= "load" or not is_swapping then
    local saves = mode() == "load" and now and not is_a_modules(name) and not os.getenv("ROCMENV_STATE")
    if mode() == "load" then append_path(saves and "__ROCMENV_SAVED" or "__ROCMENV_UNSAVED", name, ",") end
    if saves and convertToCanonical(LmodVersion()) < convertToCanonical("8.7.60") then pushenv(name, now) end -- It may miss one.
    if saves then pushenv(name, new) elseif new then setenv(name, new) elseif now then unsetenv(name) end
  end
end
