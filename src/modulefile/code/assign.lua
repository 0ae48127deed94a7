local function value(name) return os.getenv(name) or "" end
local function has(list, item) return (":" .. list .. ":"):find(":" .. item .. ":", 1, true) end
local function is_a_modules(name) return has(value("__ROCMENV_SAVED") .. ":" .. value("__ROCMENV_UNSAVED"), name) end
local is_overridden = value("ROCM_PATH") ~= @root@

-- Sets a variable, or with false unsets it. Unloading gives the user's value back, and leaves one set since.
local function assign(name, new)
  local now, is_saved = os.getenv(name) or false, has(value("__ROCMENV_SAVED"), name)
  if mode() == "unload" then -- Lmod reverses each call.
    local is_ours = is_a_modules(name) and now == new and (new or not is_overridden)
    if is_saved and (is_ours or is_swapping) then pushenv(name, "") elseif is_ours and now then setenv(name, new) end
    append_path(is_saved and "__ROCMENV_SAVED" or "__ROCMENV_UNSAVED", name)
  elseif mode() ~= "load" or not is_swapping then
    local saves = now and not is_a_modules(name) and not os.getenv("ROCMENV_STATE")
    if mode() == "load" then append_path(saves and "__ROCMENV_SAVED" or "__ROCMENV_UNSAVED", name) end
    if mode() == "load" and saves then pushenv(name, now); pushenv(name, now) end -- Lmod 8.6 may miss the first.
    if new then setenv(name, new) elseif now then unsetenv(name) end
  end
end
