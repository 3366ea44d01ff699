// Loads the addon, so that a missing binary gets an error that says what to install.

try {
  require('../index.js')
} catch (cause) {
  // The loader has tried each place, and chains what went wrong in them.
  const reasons: string[] = []
  for (let error = (cause as Error).cause; error instanceof Error; error = error.cause) reasons.push(error.message)
  const missing = reasons.flatMap(
    (reason) => /^Cannot find module '(dunnart-(?!wasm|darwin-universal)[\w-]+)'/.exec(reason)?.[1] ?? [],
  )
  const other = reasons.find((reason) => !reason.startsWith('Cannot find module'))
  const remedy = other ?? `run "npm install ${missing[0]}", or install again without --omit=optional`
  throw new Error(`Dunnart cannot load its binary for ${process.platform} ${process.arch}: ${remedy}`, { cause })
}
