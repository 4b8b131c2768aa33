function write_text(file, text)
id = fopen(file, 'w');
bytes = unicode2native(text, 'UTF-8');
if id < 0 || fwrite(id, bytes) < numel(bytes) || fclose(id) ~= 0
  error('hmax:failed', 'hmax: cannot write %s', file);
end
end
