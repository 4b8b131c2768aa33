function [folder, cleanup] = temporary_folder()
% The folder goes when CLEANUP does: at the caller's end, error or Ctrl-C.
folder = tempname();
[is_made, cause] = mkdir(folder);
if ~is_made
  error('hmax:failed', 'hmax: cannot make the folder %s: %s', folder, cause);
end
cleanup = onCleanup(@() remove(folder));
end

function remove(folder)
if exist('OCTAVE_VERSION', 'builtin')
  confirm_recursive_rmdir(false, 'local');
end
[~] = rmdir(folder, 's');
end
