// The bundler gathers imported style sheets into the page.
declare module "*.css" {}
