// What `import` loads. The classes are those that `require` gives.

export * from './index.js'
