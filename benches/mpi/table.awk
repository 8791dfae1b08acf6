# Makes a Markdown table of the best timings in two files: the control's, then dtpack's.
BEGIN { FS = "\t" }

FNR == 1 { file++ }

NF == 3 {
  key = $1 FS $2
  if (file == 1 && !((1, key) in best)) keys[++cases] = key
  if (!((file, key) in best) || $3 + 0 < best[file, key]) best[file, key] = $3 + 0
}

END {
  print "| Operation | KiB a rank | " control " (µs) | dtpack (µs) | Speed-up |"
  print "| --- | ---: | ---: | ---: | ---: |"
  for (i = 1; i <= cases; i++) {
    key = keys[i]
    split(key, parts, FS)
    ratio = best[1, key] / best[2, key]
    log_sum += log(ratio)
    printf "| %s | %.0f | %.2f | %.2f | %.2f |\n", parts[1], parts[2] / 1024, best[1, key] * 1e6, best[2, key] * 1e6, ratio
  }
  printf "| **Geometric mean** | | | | **%.2f** |\n", exp(log_sum / cases)
}
