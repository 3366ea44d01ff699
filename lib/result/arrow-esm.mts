// Requiring this file gives the ES module of apache-arrow, in a bundle too.

export * from 'apache-arrow'
