foreach name : ['abi_check', 'counts', 'layers']
  test('scripts-' + name, python, args: files(name + '.py'), env: python_env,
    suite: ['host', 'release'], timeout: 300)
endforeach
