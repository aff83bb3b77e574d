// Package manual is the tests that hold README.md and docs/*.md to the product.
//
// Every go and yaml block of a page PAGE.md must be used by testdata/PAGE.txtar,
// which has the files of the package example.com/app/PAGE and below. There,
// the line
//
//	@block TEXT
//
// stands for the one block of the file's language that contains TEXT, at the
// line's indentation. The rest of the archive is what a fragment needs and a
// reader does not: the package clause, imports, other types, the rest of a spec.
//
// A guide's reader has a module of their own. Its archive begins with the line
// "module NAME", and imports from NAME are then taken from the page's package.
//
// Each .yaml file is a spec, and must generate with no warning. The module must
// then pass go vet and its own tests.
package manual
