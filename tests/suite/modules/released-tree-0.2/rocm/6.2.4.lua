-- rocmenv-stamp 1 49837b9523641c8a
-- Written by rocmenv, which leaves this file alone once it is edited.
-- rocmenv-stack 3601ecc0c8b3c035 6.2.4 listed /srv/opt/rocm-6.2.4
-- rocmenv-options profile=cray gcc=12
help("Makes HIP builds and programs use ROCm 6.2.4 in /srv/opt/rocm-6.2.4.\nIt builds for gfx90a by default.\nWhere rocmenv is installed, `rocmenv selftest` tests the shell after loading.")
whatis("Name: rocm")
whatis("Version: 6.2.4")
whatis("Description: AMD ROCm, with the HIP compiler and runtime")
family("rocm")

local own_rocm_path = "/srv/opt/rocm-6.2.4"
local state_variable = "ROCMENV_STATE"
local left_alone = "points into another ROCm stack in a way that this module cannot undo; edit it by hand"
local own_prefixes = {"/srv/opt/rocm-6.2.4"}
local root_variables = {"ROCM_PATH", "HIP_PATH", "ROCM_HOME"}
local shared_prefixes = {"/", "/usr", "/usr/local"}
local shared_in_home = {"", ".local"}
local signs_of_sharing = {"conda-meta", "pyvenv.cfg", ".spack-env", ".spack/hip"}
local generated_labels = {"file", "gcc", "opencl", "hipcxx", "clang"}
local path_variables = {"CMAKE_PREFIX_PATH", "COMGR_PATH", "COMPILER_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "HIPBLASLT_TENSILE_LIBPATH", "HIPIFY_CLANG_PATH", "HIP_INCLUDE_PATH", "LD_LIBRARY_PATH", "LD_RUN_PATH", "LIBRARY_PATH", "LLVM_PATH", "MANPATH", "OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "PATH", "PE_PKGCONFIG_LIBS", "PE_PRODUCT_LIST", "PKG_CONFIG_PATH", "ROCBLAS_TENSILE_LIBPATH", "ROCM_ROOT", "TRITON_HIP_LLD_PATH", "TRITON_LIBHIP_PATH", "hip_DIR", "hip_ROOT"}
local flag_variables = {"CCC_OVERRIDE_OPTIONS", "CFLAGS", "CPPFLAGS", "CXXFLAGS", "HIPCC_COMPILE_FLAGS_APPEND", "HIPCC_LINK_FLAGS_APPEND", "HIPFLAGS", "LDFLAGS", "LDLIBS", "LIBS"}
local path_options = {"-I", "-L", "-B", "-F", "-R", "-T", "-isystem", "-idirafter", "-iquote", "-include", "-imacros", "-isysroot", "-cxx-isystem", "-internal-isystem", "-internal-externc-isystem", "-resource-dir", "-gcc-toolchain", "-mlink-bitcode-file", "-mlink-builtin-bitcode", "-load", "-plugin", "-rpath", "-rpath-link", "--rpath", "--rpath-link", "--library-path", "--library-directory", "--include-directory", "--sysroot", "--config", "--rocm-path", "--hip-path", "--rocm-device-lib-path", "--hip-device-lib-path"}
local lead_words = {"#", "+-Qunused-arguments"}

local function value(name) return os.getenv(name) or "" end

local function holds_only(name, entries)
  local list = value(name):match("^(.-):*$")
  return list == "" or list == entries
end

-- Unloading gives a variable its earlier value back, unless that could bring back a stack that is gone: the value
-- came from an activation or a module like this one, or something else has changed ROCM_PATH since.
local unsaved = "__ROCMENV_UNSAVED"
local may_save = mode() == "load" and not os.getenv(state_variable) and not os.getenv(unsaved)
local is_overridden = value("ROCM_PATH") ~= own_rocm_path

-- `new` is false to unset it. In fish, unsetting what is not set would make `module` fail.
local function assign(name, new)
  local old = os.getenv(name)
  if mode() ~= "unload" then
    if old and may_save then return pushenv(name, new) end
    if mode() == "load" then append_path(unsaved, name) end
    if new then setenv(name, new) elseif old then unsetenv(name) end
  -- From here on, Lmod reverses each call.
  elseif (":" .. value(unsaved) .. ":"):find(":" .. name .. ":", 1, true) then
    append_path(unsaved, name)
    if old and new and (old == new or not is_overridden) then setenv(name, new) end
  else
    pushenv(name, new)
    if is_overridden and os.getenv(name) then setenv(name, "") end
  end
end

local function any(list, test)
  for _, item in ipairs(list) do
    if test(item) then return true end
  end
  return false
end

local function is_stack(prefix)
  local function has(name) return isDir(prefix .. "/" .. name) or isFile(prefix .. "/" .. name) end
  local is_shared = any(shared_prefixes, function(shared) return prefix == shared end)
    or any(shared_in_home, function(folder) return prefix == (value("HOME") .. "/" .. folder):gsub("/+$", "") end)
    or any(signs_of_sharing, has)
  return not is_shared and (has(".info/version") or has("bin/hipcc"))
end

-- Only folders that are named like ROCm's, or that the environment calls ROCm's, are looked at.
local function is_in_other_stack(path)
  if not path:match("^/") then return false end
  if any(own_prefixes, function(own) return (path .. "/"):sub(1, #own + 1) == own .. "/" end) then return false end
  local label = (path .. "/"):match(".*/(%a+)%-" .. ("%x"):rep(16) .. "/")
  if any(generated_labels, function(generated) return label == generated end) then return true end
  local prefix = ""
  for part in path:gmatch("/[^/]+") do
    prefix = prefix .. part
    local is_named = part:match("^/rocm") or prefix:match("/rocm/[^/]+$")
      or any(root_variables, function(name) return value(name):gsub("/+$", "") == prefix end)
    if is_named and is_stack(prefix) then return true end
  end
  return false
end

local function remove_other_paths()
  for _, name in ipairs(path_variables) do
    for entry in value(name):gmatch("[^:]+") do
      if is_in_other_stack(entry) then remove_path(name, entry) end
    end
  end
end

local function is_among(list, word) return any(list, function(item) return item == word end) end

local function split_unquoted(text, separator)
  local pieces, start, quote, is_escaped = {}, 1, nil, false
  for at, c in text:gmatch("()(.)") do
    if is_escaped then is_escaped = false
    elseif c == "\\" and quote ~= "'" then is_escaped = true
    elseif c == quote then quote = nil
    elseif not quote and c:match("[\"']") then quote = c
    elseif not quote and c:match(separator) then
      table.insert(pieces, text:sub(start, at - 1))
      start = at + 1
    end
  end
  table.insert(pieces, text:sub(start))
  return pieces
end

-- Each flag is a word, or two, with the arguments that one tool gets from it.
local function parse_flags(words)
  local tools = {l = "-Xlinker", p = "-Xpreprocessor", a = "-Xassembler"}
  local flags, at = {}, 1
  while words[at] do
    local mark, text = words[at]:match("^([+^]?)(.*)")
    local letter, list = text:match("^%-W([lpa]),(.*)")
    if (text:match("^%-X") or text == "-mllvm") and words[at + 1] then
      local next_mark, argument = words[at + 1]:match("^([+^]?)(.*)")
      table.insert(flags, {start = words[at] .. " " .. next_mark, tool = text, arguments = {argument}})
      at = at + 1
    elseif letter then
      table.insert(flags, {start = mark .. text:sub(1, 4), tool = tools[letter], arguments = split_unquoted(list, ",")})
    else
      table.insert(flags, {start = mark, tool = "", arguments = {text}})
    end
    at = at + 1
  end
  return flags
end

-- What is left of an argument, or false; and whether the argument before it is its option.
local function clean_argument(argument, previous)
  local option, list = "", argument
  local start, rest = argument:match("^([^=/\"'$\\]*)(.+)")
  if start and not is_among(path_options, previous) then
    if rest:match("^=") then option, list = start .. "=", rest:sub(2)
    elseif is_among(path_options, start) then option, list = start, rest end
  end
  local has_own_option = is_among(path_options, previous)
  -- A bare path may be an input, or an unknown option's argument, and a build may need a macro to be defined.
  if not has_own_option and (option == "" or option:match("^%-D") or previous == "-D") then return argument end
  local kept = {}
  for _, entry in ipairs(split_unquoted(list, ":")) do
    local path = entry:match('^"(.*)"$') or entry:match("^'(.*)'$") or entry
    if path:match("[\"'\\:=,]") or not is_in_other_stack(path) then table.insert(kept, entry) end
  end
  return #kept > 0 and option .. table.concat(kept, ":"), has_own_option
end

-- An option goes with its argument, and the rest of a list stays.
local function without_other_stacks(text)
  local words = {}
  for _, word in ipairs(split_unquoted(text, "%s")) do
    if word ~= "" then table.insert(words, word) end
  end
  local flags, latest, kept = parse_flags(words), {}, {}
  for _, flag in ipairs(flags) do
    for index, argument in ipairs(flag.arguments) do
      local before = latest[flag.tool]
      local left, has_own_option = clean_argument(argument, before and before.arguments[before.index])
      if not left and has_own_option then before.arguments[before.index] = false end
      flag.arguments[index], latest[flag.tool] = left, {arguments = flag.arguments, index = index}
    end
  end
  for _, flag in ipairs(flags) do
    local arguments = {}
    for _, argument in ipairs(flag.arguments) do
      if argument then table.insert(arguments, argument) end
    end
    if #arguments > 0 then table.insert(kept, flag.start .. table.concat(arguments, ",")) end
  end
  if table.concat(kept, " ") == table.concat(words, " ") then return text end
  return any(kept, function(word) return not is_among(lead_words, word) end) and table.concat(kept, " ") or ""
end

local function names_other_stack(flags)
  for piece in flags:gmatch("[^%s,=:\"']+") do
    local option, path = piece:match("^[+^]?([^/]*)(/.*)")
    if path and (option == "" or is_among(path_options, option)) and is_in_other_stack(path) then return true end
  end
  return false
end

local function remove_other_flags()
  for _, name in ipairs(flag_variables) do
    local flags = without_other_stacks(value(name))
    if flags ~= value(name) then
      if flags == "" then unsetenv(name) else setenv(name, flags) end
    end
    if names_other_stack(flags) then LmodMessage("warning: " .. name .. " " .. left_alone) end
  end
end

local function for_sh(text) return "'" .. text:gsub("'", "'\\''") .. "'" end

-- Lmod can set no variable while unloading, so the shell is told to. It edits the value that it has by then, to
-- which the next module of a swap may have added.
local function keep_changes(name, restored, changed)
  if myShellType() ~= "sh" then
    return LmodMessage("warning: " .. name .. " is as it was before loading; you had changed it to: " .. changed)
  end
  local code = restored == "" and 'export @N="${@N:+$@N }"@C'
    or 'case ${@N-} in *@R*) @N=${@N%%@R*}@C${@N#*@R};; esac'
  code = code:gsub("@(%u)", {N = name, R = for_sh(restored), C = for_sh(changed)})
  execute{cmd = code, modeA = {"unload"}}
end

-- Also tells whether they were there.
local function without_words(flags, words)
  local first, last = (" " .. flags .. " "):find(" " .. words .. " ", 1, true)
  if not first or words == "" then return flags, false end
  return (flags:sub(1, first - 1) .. flags:sub(last)):match("^ *(.-) *$"), true
end

-- append_path would drop the user's repeated words, such as a second -mllvm.
local function add_flags(name, front, back)
  local flags = value(name)
  if mode() ~= "unload" then
    return pushenv(name, (front .. (flags == "" and "" or " " .. flags) .. " " .. back):match("^ *(.-) *$"))
  end
  local is_found = false
  for _, added in ipairs({front, back}) do
    local is_whole
    flags, is_whole = without_words(flags, added)
    is_found = is_found or is_whole
    -- What is left of them after an edit is known by its paths.
    for word in (is_whole and "" or added):gmatch("%S+") do
      if word:match("^[-+].*/") then flags = without_words(flags, word) end
    end
  end
  -- As Lmod swaps within a family, it has both modules loaded for a moment. The other's flags are not the user's.
  if not is_found and not os.getenv(state_variable) then flags = without_other_stacks(flags) end
  pushenv(name, "")
  if flags == "" then
    setenv(name, "")
  elseif flags ~= value(name):match("^ *(.-) *$") then
    keep_changes(name, value(name), flags)
  end
end

if mode() == "load" then
  if os.getenv(state_variable) then LmodMessage("warning: rocmenv has a stack active in this shell; deactivate it before loading a ROCm module") end
  remove_other_paths()
  remove_other_flags()
end

-- under PrgEnv-amd, the wrappers find AMD's compilers here
assign("CRAY_AMD_COMPILER_PREFIX", "/srv/opt/rocm-6.2.4")

-- under PrgEnv-amd, the wrappers read the compilers' version here
assign("CRAY_AMD_COMPILER_VERSION", "6.2.4")

-- Cray's wrappers find ROCm here
assign("CRAY_ROCM_DIR", "/srv/opt/rocm-6.2.4")

-- the compiler flags that makefiles on a Cray expect
assign("CRAY_ROCM_INCLUDE_OPTS", "-I/srv/opt/rocm-6.2.4/include -D__HIP_PLATFORM_AMD__")

-- the linker flags that makefiles on a Cray expect
assign("CRAY_ROCM_POST_LINK_OPTS", "-L/srv/opt/rocm-6.2.4/lib -lamdhip64")

-- Cray's wrappers find ROCm here
assign("CRAY_ROCM_PREFIX", "/srv/opt/rocm-6.2.4")

-- Cray's modules and build scripts read the version here
assign("CRAY_ROCM_VERSION", "6.2.4")

-- clang reads HIP_DEVICE_LIB_PATH, and hipcc overrides it from DEVICE_LIB_PATH
assign("DEVICE_LIB_PATH", "/srv/opt/rocm-6.2.4/lib/llvm/lib/clang/18/lib/amdgcn/bitcode")

-- the default target of hipcc, of HIPCXX and of CuPy builds
assign("HCC_AMDGPU_TARGET", "gfx90a")

-- a script that is clang to CMake, which refuses hipcc, and hipcc to Makefiles, which default to it
assign("HIPCXX", "/srv/tree/.rocmenv/hipcxx-479ca1cd086ec9ab/bin/clang++")

-- hipcc, hipconfig and FindHIP take clang from here
assign("HIP_CLANG_PATH", "/srv/opt/rocm-6.2.4/lib/llvm/bin")

-- clang reads HIP_DEVICE_LIB_PATH, and hipcc overrides it from DEVICE_LIB_PATH
assign("HIP_DEVICE_LIB_PATH", "/srv/opt/rocm-6.2.4/lib/llvm/lib/clang/18/lib/amdgcn/bitcode")

-- hipcc links the runtime from here
assign("HIP_LIB_PATH", "/srv/opt/rocm-6.2.4/lib")

-- hipcc and clang take HIP from here, even against ROCM_PATH
assign("HIP_PATH", "/srv/opt/rocm-6.2.4")

-- unset, hipcc guesses NVIDIA when it sees nvcc
assign("HIP_PLATFORM", "amd")

-- the targets of PyTorch and extension builds
assign("PYTORCH_ROCM_ARCH", "gfx90a")

-- most tools start from ROCM_PATH; PyTorch and CuPy read ROCM_HOME
assign("ROCM_HOME", "/srv/opt/rocm-6.2.4")
assign("ROCM_PATH", "/srv/opt/rocm-6.2.4")

-- CMake takes its default target from rocm_agent_enumerator, which reads this file
assign("ROCM_TARGET_LST", "/srv/tree/.rocmenv/file-9be5cc5169af96bc/target.lst")

-- EasyBuild reads it, with ROCM_HOME
assign("ROCM_VERSION", "6.2.4")

-- an inherited value would steer the toolchain into another stack
assign("HIP_COMPILER", false)
assign("HIP_ROCCLR_HOME", false)
assign("HIP_RUNTIME", false)
assign("HSA_PATH", false)
assign("ROCMINFO_PATH", false)

-- find_package(hip) does not look under ROCM_PATH
prepend_path("CMAKE_PREFIX_PATH", "/srv/opt/rocm-6.2.4")

-- clang searches /usr/include before HIP's folder, so a distribution's headers would win
prepend_path("CPLUS_INCLUDE_PATH", "/srv/opt/rocm-6.2.4/include")
prepend_path("C_INCLUDE_PATH", "/srv/opt/rocm-6.2.4/include")

-- the stack's libraries, ahead of any others of the same name
prepend_path("LD_LIBRARY_PATH", "/srv/opt/rocm-6.2.4/lib")
prepend_path("LIBRARY_PATH", "/srv/opt/rocm-6.2.4/lib")

-- the stack's manual pages, with the system's still visible
if holds_only("MANPATH", "/srv/opt/rocm-6.2.4/share/man") then
  setenv("MANPATH", "/srv/opt/rocm-6.2.4/share/man:")
else
  prepend_path("MANPATH", "/srv/opt/rocm-6.2.4/share/man")
end

-- the stack's programs, without the clang that would displace the system's; hipcc, wherever it is
prepend_path("PATH", "/srv/opt/rocm-6.2.4/bin")

-- the wrappers ask pkg-config for the flags of the packages in this list
prepend_path("PE_PKGCONFIG_LIBS", "rocm-6.2.4")

-- the wrappers read the CRAY_ROCM_* variables of the products in this list
append_path("PE_PRODUCT_LIST", "CRAY_ROCM")

-- the wrappers fail unless pkg-config finds rocm-VERSION.pc
prepend_path("PKG_CONFIG_PATH", "/srv/tree/.rocmenv/file-acb9c16949ec950f")

-- clang searches /usr/lib before LIBRARY_PATH, so it would link the distribution's runtime; pins the GCC whose C++ library plain clang and CMake use
add_flags("CCC_OVERRIDE_OPTIONS", "# +-Qunused-arguments +-L/srv/opt/rocm-6.2.4/lib +--gcc-toolchain=/srv/tree/.rocmenv/gcc-048214eca9bad107", "")

-- pins the GCC whose C++ library hipcc uses
add_flags("HIPCC_COMPILE_FLAGS_APPEND", "", "--gcc-install-dir=/usr/lib/gcc/x86_64-linux-gnu/12")
add_flags("HIPCC_LINK_FLAGS_APPEND", "", "--gcc-install-dir=/usr/lib/gcc/x86_64-linux-gnu/12")

-- the modules that go with this ROCm
prepend_path("MODULEPATH", "/srv/tree/.rocmenv/companions/rocm/6.2.4")
