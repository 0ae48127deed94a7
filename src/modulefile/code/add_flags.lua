-- As a path, the user's flags would lose repeated words. Lmod sets nothing while unloading, so the shell is told to.
local function add_flags(name, front, back)
  local function around(own) return (front .. (own == "" and "" or " ") .. own .. " " .. back):match("^ ?(.-) ?$") end
  if mode() == "load" and is_swapping or mode() == "unload" and not is_a_modules(name) then return end
  if mode() == "load" or mode() == "unload" then append_path("__ROCMENV_UNSAVED", name, ",") end
  if mode() ~= "unload" then return setenv(name, around(value(name))) elseif value(name) == around("") then return forget(name) end
  local rest = "printenv " .. name .. " | sed -z 's|^| |;" .. (front .. "\n" .. back):gsub("[^\n]+", [[s| %0\(\s\)|\1|;]]):gsub("\n", "") .. "s|^ ||'"
  local code = ({sh = 'export %s="$(%s)"', csh = 'setenv %s "`%s`"', fish = "set -gx %s (%s)"})[myShellType()]
  if code and value(name) ~= "" then execute{cmd = code:format(name, rest), modeA = {"unload"}} end
end
